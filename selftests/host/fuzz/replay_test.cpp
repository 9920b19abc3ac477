// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The fuzzers' targets, on the inputs that were kept and on seeded random ones. A target aborts if
// one of its rules is broken.
#include <gtest/gtest.h>

#include <fstream>
#include <random>

#include "targets.hpp"

namespace hnsx::fuzz {
namespace {

std::vector<u8> from_base64(std::string_view text) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::vector<u8> bytes;
  u32 bits = 0, count = 0;
  for (const char digit : text.substr(0, text.find('='))) {
    EXPECT_NE(kDigits.find(digit), kDigits.npos) << text;
    bits = bits << 6 | kDigits.find(digit);
    if ((count += 6) >= 8) bytes.push_back(bits >> (count -= 8));
  }
  return bytes;
}

using Fuzz = testing::TestWithParam<std::string>;

TEST_P(Fuzz, KeptInputs) {
  std::ifstream file(KEPT_INPUTS "/" + GetParam() + ".txt");
  u32 replayed = 0;
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with('#')) continue;
    run_target(GetParam(), from_base64(line));
    replayed++;
  }
  EXPECT_GT(replayed, 0U);
}

TEST_P(Fuzz, SeededInputs) {
  std::mt19937 random(1);
  for (u32 round = 0; round < 300; round++) {
    std::vector<u8> bytes(round);
    for (u8& byte : bytes) byte = random() % 2 == 0 ? 0 : random();
    run_target(GetParam(), bytes);
  }
}

INSTANTIATE_TEST_SUITE_P(Of, Fuzz, testing::Values("packets", "wqes", "integrity", "mads"),
                         [](const auto& target) { return target.param; });

}  // namespace
}  // namespace hnsx::fuzz
