// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// One seeded sequence, for the test's main thread only.
#pragma once

#include <cstdint>
#include <span>

namespace verbs {

void seed_random(uint64_t seed);
uint64_t random_word();
// Both ends are included.
uint32_t random_between(uint32_t low, uint32_t high);
void fill_randomly(std::span<uint8_t> bytes);

template <class Range>
auto random_of(const Range& choices) {
  return choices[random_between(0, std::size(choices) - 1)];
}

}  // namespace verbs
