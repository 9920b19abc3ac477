// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The parts of the standard library that kernel code uses. Parsing them is most of the cost of
// compiling a file, so cxx.mk precompiles this once. Sources still include what they use.
#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <concepts>
#include <memory>
#include <optional>
#include <span>
#include <utility>
