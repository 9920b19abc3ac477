// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Typed fields, as the kernel's compiler flags build them, against literal bytes.
#include "hw/field.hpp"

#include "harness/test.hpp"

namespace hnsx::hw {
namespace {

struct Sample : Words<8> {};
constexpr Bit<Sample, 63> LAST_BIT{};
constexpr Field<Sample, 39, 28> ACROSS_WORDS{};

TEST(field, enable_sets_one_bit) {
  Sample sample{};
  hr_reg_enable(sample, LAST_BIT);
  EXPECT_MEMEQ(&sample, "\x00\x00\x00\x00\x00\x00\x00\x80", sizeof(sample));
}

TEST(field, write_crosses_a_word_and_keeps_its_neighbours) {
  Sample sample{{{~0U, ~0U}}};
  hr_reg_write(sample, ACROSS_WORDS, 0xa53);
  EXPECT_MEMEQ(&sample, "\xff\xff\xff\x3f\xa5\xff\xff\xff", sizeof(sample));
  EXPECT_EQ(hr_reg_read(sample, ACROSS_WORDS), 0xa53);
}

}  // namespace
}  // namespace hnsx::hw
