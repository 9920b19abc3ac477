// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The packet codec with the kernel's own CRC, against an independent implementation's frames.
#include "engine/transport/frame.hpp"

#include <algorithm>

#include "engine/net/crc.h"
#include "engine/transport/icrc.hpp"
#include "harness/test.hpp"
#include "roce_samples.hpp"

namespace hnsx::engine {
namespace {

namespace samples = test::samples;

struct Crc {
  ~Crc() {
    if (ready) hnsx_crc_exit();
  }
  const bool ready = hnsx_crc_init() == 0;
};

template <size_t Size>
void expect_round_trip(std::array<u8, Size> sample) {
  const std::optional<Packet> packet = parse_frame(Frame(sample));
  ASSERT_TRUE(packet);
  EXPECT_TRUE(icrc_matches(Frame(sample)));
  ASSERT_EQ(outer_size(packet->path) + inner_size(packet->header), Size);

  std::array<u8, Size> rebuilt;
  rebuilt.fill(0xa5);
  write_outer(std::span(rebuilt).first(outer_size(packet->path)), packet->path,
              inner_size(packet->header));
  const Frame frame(rebuilt);
  std::ranges::copy(packet->payload, write_inner(frame.inner, packet->header).begin());
  write_icrc(frame);
  EXPECT_MEMEQ(rebuilt.data(), sample.data(), Size);
}

TEST(frame, samples_are_rebuilt_byte_for_byte) {
  const Crc crc;
  ASSERT_TRUE(crc.ready);
  expect_round_trip(samples::kSend);
  expect_round_trip(samples::kSendIpv6);
  expect_round_trip(samples::kWriteWithImm);
  expect_round_trip(samples::kRead);
  expect_round_trip(samples::kCompareSwap);
  expect_round_trip(samples::kAck);
}

TEST(frame, fields_are_decoded) {
  auto frame = samples::kWriteWithImm;
  const std::optional<Packet> packet = parse_frame(Frame(frame));
  ASSERT_TRUE(packet);
  const Header& header = packet->header;
  EXPECT_EQ(header.operation, Operation::Write);
  EXPECT_EQ(header.psn, 0xabcdef);
  EXPECT_EQ(header.address, 0x1122334455667788);
  EXPECT_EQ(header.rkey, 0x1234);
  EXPECT_EQ(header.immediate_or_key, 0xdeadbeef);
  ASSERT_EQ(header.length, 5);
  EXPECT_MEMEQ(packet->payload.data(), "hello", 5);
}

TEST(frame, icrc_covers_the_ipv4_id_but_not_the_ttl) {
  constexpr size_t kId = 4;
  constexpr size_t kTtl = 8;
  const Crc crc;
  ASSERT_TRUE(crc.ready);
  auto frame = samples::kSend;
  frame[kTtl]--;
  EXPECT_TRUE(icrc_matches(Frame(frame)));
  frame[kId]++;
  EXPECT_FALSE(icrc_matches(Frame(frame)));
}

// Only long runs reach the code that uses the CPU's help.
TEST(frame, crc_of_a_long_run_equals_that_of_its_bytes) {
  const Crc crc;
  ASSERT_TRUE(crc.ready);
  std::array<u8, 501> bytes;
  for (u32 i = 0; i < bytes.size(); i++) bytes[i] = i * i >> 3;
  u32 byte_by_byte = 7;
  for (const u8& byte : bytes) byte_by_byte = hnsx_crc32(byte_by_byte, &byte, 1);
  EXPECT_EQ(hnsx_crc32(7, bytes.data(), bytes.size()), byte_by_byte);
}

}  // namespace
}  // namespace hnsx::engine
