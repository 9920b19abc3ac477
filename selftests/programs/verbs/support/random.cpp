// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "support/random.hpp"

#include <cstring>
#include <random>

namespace verbs {
namespace {

std::mt19937_64 generator;

}  // namespace

void seed_random(uint64_t seed) { generator.seed(seed); }

uint64_t random_word() { return generator(); }

uint32_t random_between(uint32_t low, uint32_t high) {
  return std::uniform_int_distribution(low, high)(generator);
}

void fill_randomly(std::span<uint8_t> bytes) {
  for (; bytes.size() >= sizeof(uint64_t); bytes = bytes.subspan(sizeof(uint64_t))) {
    const uint64_t word = generator();
    std::memcpy(bytes.data(), &word, sizeof(word));
  }
  for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(generator());
}

}  // namespace verbs
