// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A CRC is linear: flipping some bits of the input changes it by what those bits alone would give.
// That spares covering the headers again for each ID, and copying a packet to mask a byte of it.
#include "engine/transport/icrc.hpp"

#include <utility>

#include "engine/net/crc.h"
#include "engine/transport/big_endian.hpp"

namespace hnsx::engine {

namespace {

constexpr u32 kPolynomial = 0xedb88320;
constexpr u32 kLeadIn = 8;  // bytes of ones, in the place of InfiniBand's local route header
constexpr u32 kIdOffset = 4;
constexpr u32 kMarksOffset = 4;  // of the BTH's congestion marks
constexpr u8 kRcFlush = 0x1c;
constexpr u32 kFlushSize = kBthSize + 4 + 16;  // with the FETH and the RETH

constexpr u32 after_zeroes(u32 state, u32 bytes) {
  for (u32 bit = 0; bit < 8 * bytes; bit++) state = state >> 1 ^ (state & 1) * kPolynomial;
  return state;
}

constexpr u32 before_zeroes(u32 state, u32 bytes) {
  for (u32 bit = 0; bit < 8 * bytes; bit++)
    state = state >> 31 ? (state ^ kPolynomial) << 1 | 1 : state << 1;
  return state;
}

// Adding one to an ID flips its lowest bits. By how many beyond the first: what that does to the
// CRC.
constexpr auto kIdCarries = [] {
  std::array<u32, 16> changes{};
  for (u32 bits = 0; bits < changes.size(); bits++)
    changes[bits] =
        after_zeroes(__builtin_bswap16((2U << bits) - 1), kIpv4Size + kUdpSize - kIdOffset);
  return changes;
}();

// What to flip in the CRC before the BTH, to have the effect of ones in place of these marks.
u32 masking_of(u8 marks) {
  constexpr u32 kOfNone = before_zeroes(0xff, kMarksOffset);
  return marks == 0 ? kOfNone : before_zeroes(marks ^ 0xff, kMarksOffset);
}

}  // namespace

Icrc::Icrc(std::span<const u8> outer) : outer_(outer) { cover_outer(); }

Icrc::Icrc(std::span<const u8> outer, u32 inner_size)
    : outer_(outer), inner_size_(inner_size), id_(HeaderReader(&outer[kIdOffset]).next<2>()) {
  cover_outer();
}

void Icrc::advance(u32 inner_size) {
  const u32 carries = std::countr_one(static_cast<u16>(id_++ & 0x7fff));
  if (std::exchange(inner_size_, inner_size) != inner_size) return cover_outer();
  if (holds_ipv4(outer_)) state_ ^= kIdCarries[carries];
}

void Icrc::cover_outer() {
  alignas(u64) std::array<u8, kIpv6Size + kUdpSize> copy;
  u8* const ip = copy.data();
  u8* const udp = ip + outer_.size() - kUdpSize;
  const u32 datagram = kUdpSize + inner_size_;
  if (holds_ipv4(outer_)) {
    __builtin_memcpy(ip, outer_.data(), kIpv4Size + kUdpSize);
    ip[1] = ip[8] = ip[10] = ip[11] = 0xff;  // TOS, TTL, checksum
    if (inner_size_ != 0) HeaderWriter(ip + 2).field<4>((kIpv4Size + datagram) << 16 | id_);
  } else {
    __builtin_memcpy(ip, outer_.data(), kIpv6Size + kUdpSize);
    ip[0] |= 0x0f;
    ip[1] = ip[2] = ip[3] = ip[7] = 0xff;  // class, flow label, hop limit
    if (inner_size_ != 0) HeaderWriter(ip + 4).field<2>(datagram);
  }
  if (inner_size_ != 0) HeaderWriter(udp + 4).field<2>(datagram);
  udp[6] = udp[7] = 0xff;  // checksum

  // A CRC starts as ones, which the first half of the lead-in cancels.
  constexpr u32 kAfterLeadIn = after_zeroes(~0U, kLeadIn / 2);
  state_ = hnsx_crc32(kAfterLeadIn, ip, outer_.size());
}

u32 Icrc::cover(std::span<const u8> inner) const {
  return hnsx_crc32(state_ ^ masking_of(inner[kMarksOffset]), inner.data(),
                    inner.size() - kIcrcSize);
}

u32 Icrc::cover_as_rxe(std::span<const u8> inner) const {
  return hnsx_crc32(cover(inner), inner.data(), kFlushSize);
}

// It goes on the wire low byte first.
void Icrc::write(std::span<u8> inner, bool as_rxe) const {
  const u32 icrc = ~(as_rxe ? cover_as_rxe(inner) : cover(inner));
  __builtin_memcpy(inner.last<kIcrcSize>().data(), &icrc, kIcrcSize);
}

bool Icrc::matches(std::span<const u8> inner) const {
  u32 icrc;
  __builtin_memcpy(&icrc, inner.last<kIcrcSize>().data(), kIcrcSize);
  return icrc == ~cover(inner) || (inner[0] == kRcFlush && inner.size() == kFlushSize + kIcrcSize &&
                                   icrc == ~cover_as_rxe(inner));
}

}  // namespace hnsx::engine
