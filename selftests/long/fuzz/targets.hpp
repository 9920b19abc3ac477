// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What can be fuzzed. Each target aborts if one of its rules is broken.
#pragma once

#include <string_view>

#include "input.hpp"

namespace hnsx::fuzz {

void fuzz_packets(Input& input);
void fuzz_wqes(Input& input);
void fuzz_integrity(Input& input);
void fuzz_mads(Input& input);

// Also requires that no memory is left behind.
void run_target(std::string_view name, std::span<const u8> bytes);

}  // namespace hnsx::fuzz
