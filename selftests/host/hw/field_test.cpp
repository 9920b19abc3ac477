// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "hw/field.hpp"

#include <gmock/gmock.h>

#include "hw/change.hpp"
#include "hw/ownership.hpp"

namespace hnsx::hw {
namespace {

struct Sample : Words<16> {};
enum class Colour : u8 { Red = 1, Blue = 5 };

constexpr Field<Sample, 2, 0, Colour> COLOUR{};
constexpr Bit<Sample, 7> FLAG{};
constexpr Field<Sample, 23, 12> NUMBER{};
constexpr Field<Sample, 39, 24> ACROSS_TWO_WORDS{};
constexpr Field<Sample, 111, 48> ACROSS_THREE_WORDS{};
constexpr Address<Sample, 115, 64> PAGE{};
constexpr Octets<Sample, 87, 40, Mac> MAC{};

using Bytes = std::array<u8, sizeof(Sample)>;

Bytes bytes_of(const Sample& sample) { return std::bit_cast<Bytes>(sample); }

Sample filled_with(u32 word) { return {{word, word, word, word}}; }

TEST(Field, LandsOnItsOwnBits) {
  Sample sample{};
  hr_reg_write(sample, COLOUR, Colour::Blue);
  hr_reg_enable(sample, FLAG);
  hr_reg_write(sample, NUMBER, 0xabc);
  EXPECT_EQ(bytes_of(sample), (Bytes{0x85, 0xc0, 0xab}));
}

TEST(Field, IsReadFromItsOwnBits) {
  const auto sample = std::bit_cast<Sample>(Bytes{0x79, 0x3f, 0x12, 0xcd, 0xab, 0xff});
  EXPECT_EQ(hr_reg_read(sample, COLOUR), Colour::Red);
  EXPECT_FALSE(hr_reg_read(sample, FLAG));
  EXPECT_EQ(hr_reg_read(sample, NUMBER), 0x123U);
  EXPECT_EQ(hr_reg_read(sample, ACROSS_TWO_WORDS), 0xabcdU);
}

TEST(Field, MaySpanWords) {
  Sample sample{};
  hr_reg_write(sample, ACROSS_TWO_WORDS, 0x1234);
  hr_reg_write(sample, ACROSS_THREE_WORDS, 0x8877665544332211);
  EXPECT_EQ(bytes_of(sample),
            (Bytes{0, 0, 0, 0x34, 0x12, 0, 0x11, 0x22, 0x33, 0x44, 0x55, 0x66, 0x77, 0x88}));
  EXPECT_EQ(hr_reg_read(sample, ACROSS_THREE_WORDS), 0x8877665544332211);
}

TEST(Field, LeavesItsNeighboursAlone) {
  Sample sample = filled_with(~0U);
  hr_reg_write(sample, FLAG, false);
  hr_reg_clear(sample, ACROSS_TWO_WORDS);
  EXPECT_THAT(sample.words, testing::ElementsAre(0x00ffff7f, 0xffffff00, ~0U, ~0U));
}

TEST(Field, CutsARunTimeValue) {
  Sample sample{};
  const volatile u32 index = 0xfff001;
  hr_reg_write(sample, NUMBER, index);
  EXPECT_EQ(bytes_of(sample), (Bytes{0x00, 0x10}));
}

TEST(Field, AnAddressDropsItsAlignment) {
  Sample sample{};
  hr_reg_write(sample, PAGE, 0xfedcba9876543000);
  EXPECT_THAT(sample.words, testing::ElementsAre(0, 0, 0xa9876543, 0x000fedcb));
  EXPECT_EQ(hr_reg_read(sample, PAGE), 0xfedcba9876543000);
}

TEST(Field, OctetsKeepTheirOrder) {
  Sample sample{};
  hr_reg_write(sample, MAC, Mac{1, 2, 3, 4, 5, 6});
  EXPECT_EQ(bytes_of(sample), (Bytes{0, 0, 0, 0, 0, 1, 2, 3, 4, 5, 6}));
  EXPECT_EQ(hr_reg_read(sample, MAC), (Mac{1, 2, 3, 4, 5, 6}));
  hr_reg_clear(sample, MAC);
  EXPECT_EQ(bytes_of(sample), Bytes{});
}

TEST(Change, IsAContextThenAMaskWithZeroesForWhatIsWritten) {
  Change<Sample> change;
  hr_reg_write(change, NUMBER, 0xabc);
  hr_reg_enable(change, FLAG);
  hr_reg_clear(change, COLOUR);
  EXPECT_THAT((std::bit_cast<std::array<u32, 8>>(change)),
              testing::ElementsAre(0x00abc080, 0, 0, 0, 0xff000f78, ~0U, ~0U, ~0U));
  EXPECT_TRUE(change.selects(COLOUR));
  EXPECT_FALSE(change.selects(ACROSS_TWO_WORDS));
  EXPECT_FALSE(change.selects(MAC));
}

TEST(Change, AppliesOnlyWhatItSelects) {
  Change<Sample> change;
  hr_reg_write(change, ACROSS_TWO_WORDS, 0x1234);
  Sample sample = filled_with(0x55555555);
  change.apply_to(sample);
  EXPECT_THAT(sample.words, testing::ElementsAre(0x34555555, 0x55555512, 0x55555555, 0x55555555));
}

TEST(Change, SelectingAllZeroesTheRest) {
  Change<Sample> change;
  change.select_all();
  hr_reg_enable(change, FLAG);
  Sample sample = filled_with(~0U);
  change.apply_to(sample);
  EXPECT_EQ(bytes_of(sample), Bytes{0x80});
}

TEST(Ownership, TheBitIsOneOnTheFirstLapAndThenAlternates) {
  const Sample entry{{0x01, 2, 3, 4}};
  Sample slot{};
  for (const auto& [index, first_word] :
       {std::pair{0U, 0x81}, {63, 0x81}, {64, 0x01}, {127, 0x01}, {128, 0x81}, {~0U, 0x01}}) {
    publish(slot, entry, FLAG, index, 64);
    EXPECT_THAT(slot.words, testing::ElementsAre(first_word, 2, 3, 4)) << "index " << index;
  }
}

TEST(Ownership, NeitherZeroesNorTheLastLapPassForAnEntry) {
  Sample slot{};
  EXPECT_FALSE(is_published(slot, FLAG, 5, 64));
  publish(slot, Sample{}, FLAG, 5, 64);
  EXPECT_TRUE(is_published(slot, FLAG, 5, 64));
  EXPECT_FALSE(is_published(slot, FLAG, 64 + 5, 64));
}

}  // namespace
}  // namespace hnsx::hw
