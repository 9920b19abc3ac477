// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Atomics. Those on the same 64 bytes run one at a time. An operand is one little-endian integer.
#pragma once

#include <span>

#include "hw/atomics.hpp"

namespace hnsx::engine {

// Of a narrower atomic, only the first words count.
using AtomicValue = std::array<u64, hw::kWidestAtomicBytes / sizeof(u64)>;

// With bottom halves off. Both return the value that `target` had.
AtomicValue fetch_add(std::span<u64> target, const u64* addend);
AtomicValue compare_swap(std::span<u64> target, const u64* compare, const u64* swap);

}  // namespace hnsx::engine
