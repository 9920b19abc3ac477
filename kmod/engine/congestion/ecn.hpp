// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Explicit Congestion Notification: the low two bits of the IP traffic class (RFC 3168).
#pragma once

#include "hw/types.hpp"

namespace hnsx::engine {

enum class Ecn : u8 { NotCapable = 0, Capable = 2, Congested = 3 };

inline constexpr u8 kEcnMask = (1 << kEcnBits) - 1;

// 1 means capable too.
constexpr Ecn ecn_of(u8 traffic_class) {
  const u8 bits = traffic_class & kEcnMask;
  return bits == 1 ? Ecn::Capable : static_cast<Ecn>(bits);
}

}  // namespace hnsx::engine
