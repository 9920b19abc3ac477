// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Protection information, from the driver's tables to the engine's tuples and back, with the
// kernel's own CRC and checksum.
#include "engine/memory/integrity.hpp"

#include "driver/fw/caps.hpp"
#include "driver/memory/integrity_map.hpp"
#include "fake_bus.hpp"
#include "harness/test.hpp"

namespace hnsx::driver {
namespace {

using engine::Direction;
using engine::TupleBytes;

constexpr u32 kBlock = 512;
constexpr u32 kStride = kBlock + hw::kTupleSize;
constexpr u32 kKey = 0x4242;
constexpr u8 kCheckAll = 0xff;
constexpr hnsx_pi_domain kType1{.has_tuples = true,
                                .ref_remap = true,
                                .block_size = kBlock,
                                .app_tag = 0x1234,
                                .app_mask = 0xffff,
                                .ref_tag = 0x89abcdef};

// Two blocks of zeroes, cut at an odd byte of the second, and room for their tuples.
struct Rig {
  bool map() {
    const auto add = [this](hnsx_pi_list list, const void* start, u32 length) {
      return !failed(region.add(list, reinterpret_cast<u64>(start), length));
    };
    return !failed(region.create(pool, 2, 1)) && add(HNSX_PI_DATA, data, sizeof(data) - 3) &&
           add(HNSX_PI_DATA, std::end(data) - 3, 3) && add(HNSX_PI_TUPLES, tuples, sizeof(tuples));
  }

  // Zeroes in front change neither guard.
  void end_data_with(std::span<const u8> bytes) {
    std::ranges::fill(data, 0);
    std::ranges::copy(bytes, std::end(data) - bytes.size());
  }

  // The second block's tuple, as it goes on the wire.
  TupleBytes send(const hnsx_signature& signature) {
    TupleBytes staged{};
    if (!region.apply(signature)) return staged;
    engine::Integrity engine(*pointer_at<hw::PiTable>(region.dma()), kKey, counters);
    engine.run(kStride + kBlock, hw::kTupleSize, Direction::ToWire, staged);
    return staged;
  }

  u16 guard(bool ip) {
    hnsx_pi_domain wire = kType1;
    wire.ip_guard = ip;
    const TupleBytes tuple = send({.wire = wire});
    return tuple[0] << 8 | tuple[1];
  }

  std::optional<hnsx_pi_error> check(const TupleBytes& tuple, const hnsx_pi_domain& domain = kType1,
                                     u8 mask = kCheckAll) {
    tuples[1] = tuple;
    send({domain, domain, mask});
    return region.take_error();
  }

  FakeBus fake;
  DmaPool pool{fake.bus};
  IntegrityMap region;
  engine::Counters counters;
  u8 data[2 * kBlock] = {};
  TupleBytes tuples[2] = {};
};

os::Box<Rig> mapped_rig() {
  auto rig = os::make<Rig>();
  if (rig && !rig->map()) rig.reset();
  return rig;
}

constexpr TupleBytes kGood{0, 0, 0x12, 0x34, 0x89, 0xab, 0xcd, 0xf0};

constexpr TupleBytes with_flipped(size_t byte) {
  TupleBytes tuple = kGood;
  tuple[byte] ^= 0x10;
  return tuple;
}

// The test cases of SBC-3, and the check value in the catalogues of CRCs.
TEST(integrity, guards_are_those_of_the_published_vectors) {
  const auto rig = mapped_rig();
  ASSERT_TRUE(rig);
  const auto crc_of = [&](auto byte_at) {
    std::array<u8, 32> pattern;
    for (u32 i = 0; i < pattern.size(); i++) pattern[i] = byte_at(i);
    rig->end_data_with(pattern);
    return rig->guard(false);
  };
  EXPECT_EQ(crc_of([](u32) { return 0; }), 0x0000);
  EXPECT_EQ(crc_of([](u32) { return 0xff; }), 0xa293);
  EXPECT_EQ(crc_of([](u32 i) { return i; }), 0x0224);
  EXPECT_EQ(crc_of([](u32 i) { return i < 2 ? 0xff : 0; }), 0x21b8);
  EXPECT_EQ(crc_of([](u32 i) { return 0xff - i; }), 0xa0b7);
  rig->end_data_with(std::to_array<u8>({'1', '2', '3', '4', '5', '6', '7', '8', '9'}));
  EXPECT_TRUE(rig->send({.wire = kType1}) ==
              TupleBytes{0xd0, 0xdb, 0x12, 0x34, 0x89, 0xab, 0xcd, 0xf0});
}

// RFC 1071 sums these to 0xddf2.
TEST(integrity, the_ip_guard_is_the_internet_checksum) {
  const auto rig = mapped_rig();
  ASSERT_TRUE(rig);
  rig->end_data_with(std::to_array<u8>({0x00, 0x01, 0xf2, 0x03, 0xf4, 0xf5, 0xf6, 0xf7}));
  EXPECT_EQ(rig->guard(true), 0x220d);
}

TEST(integrity, an_error_is_described_and_then_forgotten) {
  const auto rig = mapped_rig();
  ASSERT_TRUE(rig);
  EXPECT_FALSE(rig->check(kGood));
  constexpr struct {
    size_t byte;
    u32 type, expected, actual;
  } kCases[] = {{0, HNSX_PI_BAD_GUARD, 0, 0x1000},
                {3, HNSX_PI_BAD_APPTAG, 0x1234, 0x1224},
                {7, HNSX_PI_BAD_REFTAG, 0x89abcdf0, 0x89abcde0}};
  for (const auto& [byte, type, expected, actual] : kCases) {
    const std::optional error = rig->check(with_flipped(byte));
    ASSERT_TRUE(error);
    EXPECT_EQ(error->type, type);
    EXPECT_EQ(error->expected, expected);
    EXPECT_EQ(error->actual, actual);
    EXPECT_EQ(error->offset, kStride);
    EXPECT_EQ(error->key, kKey);
    EXPECT_FALSE(rig->region.take_error());
  }
  EXPECT_EQ(rig->counters.read(hw::Counter::PiErrors), 3);
}

TEST(integrity, each_bit_of_the_check_mask_covers_one_byte) {
  const auto rig = mapped_rig();
  ASSERT_TRUE(rig);
  for (size_t byte = 0; byte < hw::kTupleSize; byte++) {
    const u8 bit = 0x80 >> byte;
    EXPECT_TRUE(rig->check(with_flipped(byte), kType1, bit));
    EXPECT_FALSE(rig->check(with_flipped(byte), kType1, ~bit));
  }
  hnsx_pi_domain lenient = kType1;
  lenient.app_mask = 0xffef;
  EXPECT_FALSE(rig->check(with_flipped(3), lenient));
}

TEST(integrity, an_escape_needs_every_tag_that_it_names) {
  const auto rig = mapped_rig();
  ASSERT_TRUE(rig);
  constexpr TupleBytes kApplication{1, 1, 0xff, 0xff};
  constexpr TupleBytes kBoth{1, 1, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff};
  hnsx_pi_domain domain = kType1;
  EXPECT_TRUE(rig->check(kBoth, domain));
  domain.app_escape = true;
  EXPECT_FALSE(rig->check(kApplication, domain));
  EXPECT_TRUE(rig->check(with_flipped(0), domain));
  domain.ref_escape = true;
  EXPECT_TRUE(rig->check(kApplication, domain));
  EXPECT_FALSE(rig->check(kBoth, domain));
}

TEST(integrity, each_list_holds_the_reported_limit_and_no_more) {
  const auto rig = os::make<Rig>();
  ASSERT_TRUE(rig);
  const u32 limit =
      describe_device({.extensions = hw::bits_of(hw::Extension::Integrity)}).max_pi_extents;
  EXPECT_EQ(describe_device({}).max_pi_extents, 0);
  EXPECT_EQ(rig->region.create(rig->pool, limit + 1, 1), Errno::Invalid);
  EXPECT_EQ(rig->region.create(rig->pool, 1, limit + 1), Errno::Invalid);
  ASSERT_EQ(rig->region.create(rig->pool, limit, limit), Errno::Ok);

  // Every block is the same memory, and only the last one's tuple is apart.
  for (u32 i = 0; i <= limit; i++) {
    const Errno expected = i < limit ? Errno::Ok : Errno::Invalid;
    const auto tuple = reinterpret_cast<u64>(&rig->tuples[i == limit - 1]);
    EXPECT_EQ(rig->region.add(HNSX_PI_DATA, reinterpret_cast<u64>(rig->data), kBlock), expected);
    EXPECT_EQ(rig->region.add(HNSX_PI_TUPLES, tuple, hw::kTupleSize), expected);
  }
  ASSERT_TRUE(rig->region.apply({kType1, kType1}) == limit * kStride);
  rig->tuples[1] = kGood;
  TupleBytes last{};
  engine::Integrity(*pointer_at<hw::PiTable>(rig->region.dma()), kKey, rig->counters)
      .run(limit * kStride - hw::kTupleSize, hw::kTupleSize, Direction::ToWire, last);
  EXPECT_TRUE(last == kGood);
}

TEST(integrity, lists_that_do_not_suit_the_domains_are_refused) {
  const auto rig = mapped_rig();
  ASSERT_TRUE(rig);
  EXPECT_TRUE(rig->region.apply({.memory = kType1}) == 2 * kBlock);
  hnsx_pi_domain other = kType1;
  for (const u16 size : {0, 520, 4096}) {
    other.block_size = size;
    EXPECT_FALSE(rig->region.apply({.wire = other}));
    EXPECT_FALSE(rig->region.apply({other, kType1}));
  }
  rig->region.clear();
  ASSERT_EQ(rig->region.add(HNSX_PI_DATA, 0x1000, kBlock), Errno::Ok);
  EXPECT_TRUE(rig->region.apply({.wire = kType1}) == kStride);
  EXPECT_FALSE(rig->region.apply({kType1, kType1}));
}

}  // namespace
}  // namespace hnsx::driver
