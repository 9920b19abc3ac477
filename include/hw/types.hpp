// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The kernel's integer names, and the arithmetic that every ring and table needs.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using s32 = std::int32_t;
using s64 = std::int64_t;
using std::size_t;

namespace hnsx {

// Both in network byte order. A GID holds an IPv4 address as ::ffff:a.b.c.d.
using Gid = std::array<u8, 16>;
using Mac = std::array<u8, 6>;
inline constexpr size_t kIpv4InGid = 12;

// The room for an IP header in front of each datagram that is received.
inline constexpr u32 kGrhSize = 40;
inline constexpr u16 kRoceUdpPort = 4791;
// The low bits of a traffic class, which in RoCEv2 are the device's to set.
inline constexpr u32 kEcnBits = 2;
inline constexpr u32 kServiceLevels = 8;  // they become Ethernet priorities

constexpr u64 div_round_up(u64 value, u64 unit) { return (value + unit - 1) / unit; }
constexpr u64 round_up(u64 value, u64 unit) { return div_round_up(value, unit) * unit; }
constexpr u32 log2_ceil(u64 value) { return value > 1 ? std::bit_width(value - 1) : 0; }

// Interfaces to the kernel and to verbs carry pointers as numbers.
template <class T>
T* pointer_at(u64 address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

inline Gid gid_at(const u8* bytes) {
  Gid gid;
  __builtin_memcpy(gid.data(), bytes, gid.size());
  return gid;
}

constexpr bool is_ipv4(const Gid& gid) {
  constexpr u32 kMapped = std::bit_cast<u32>(std::array<u8, 4>{0, 0, 0xff, 0xff});
  const auto words = std::bit_cast<std::array<u32, 4>>(gid);
  return (words[0] | words[1]) == 0 && words[2] == kMapped;
}

// For the data path: in the kernel, == calls memcmp.
constexpr bool are_same(const Gid& a, const Gid& b) {
  return std::bit_cast<__uint128_t>(a) == std::bit_cast<__uint128_t>(b);
}

constexpr bool is_link_local(const Gid& gid) { return gid[0] == 0xfe && gid[1] >> 6 == 2; }

constexpr bool is_multicast(const Gid& gid) {
  return is_ipv4(gid) ? gid[kIpv4InGid] >> 4 == 0xe : gid[0] == 0xff;
}

}  // namespace hnsx
