// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The ICRC's short cuts, against the CRC of a masked copy of the whole packet.
#include "engine/transport/icrc.hpp"

#include <zlib.h>

#include <cstring>

#include "fixture.hpp"

namespace hnsx::test {
namespace {

constexpr size_t kOuter = 28, kId = 4, kMarks = kOuter + 4;

Bytes ipv4_send(u32 length) {
  return frame_of(ipv4(1), ipv4(2), {.operation = Operation::Send}, Bytes(length, 0x5a));
}

void set_plain_icrc(Bytes& frame) {
  Bytes masked(8, 0xff);
  masked.insert(masked.end(), frame.begin(), frame.end() - 4);
  for (const size_t at : {1UL, 8UL, 10UL, 11UL, kOuter - 2, kOuter - 1, kMarks})
    masked[8 + at] = 0xff;
  const u32 icrc = crc32(0, masked.data(), masked.size());
  std::memcpy(&frame[frame.size() - 4], &icrc, 4);
}

TEST(Icrc, IgnoresAnyCongestionMarks) {
  Bytes frame = ipv4_send(40);
  set_plain_icrc(frame);
  for (u32 marks = 0; marks < 256; marks++) {
    frame[kMarks] = marks;
    EXPECT_TRUE(engine::icrc_matches(engine::Frame(frame))) << marks;
  }
}

TEST(Icrc, FollowsTheIdThroughEveryCarryAndToAShorterPacket) {
  const Bytes first = ipv4_send(8);
  engine::Icrc icrc({first.data(), kOuter}, first.size() - kOuter);
  constexpr u32 kLast = 0x10002;
  for (u32 id = 1; id <= kLast; id++) {
    Bytes frame = id == kLast ? ipv4_send(4) : first;
    frame[kId] = id >> 8;
    frame[kId + 1] = id;
    set_plain_icrc(frame);
    icrc.advance(frame.size() - kOuter);
    ASSERT_TRUE(icrc.matches(std::span(frame).subspan(kOuter))) << id;
  }
}

}  // namespace
}  // namespace hnsx::test
