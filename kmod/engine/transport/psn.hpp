// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Packet sequence numbers: 24 bits on the wire, and unwrapped to 64 inside the engine.
#pragma once

#include "hw/types.hpp"

namespace hnsx::engine {

inline constexpr u32 kPsnMask = 0xffffff;

// Starts a lap up, so that numbers a little behind the first one exist too.
constexpr u64 first_sequence(u32 psn) { return u64{kPsnMask} + 1 + psn; }

// The shorter way round; negative if that is backwards.
constexpr s32 psn_distance(u32 from, u32 to) { return static_cast<s32>((to - from) << 8) >> 8; }

// The number nearest to `near` whose low bits are `psn`.
constexpr u64 unwrap(u32 psn, u64 near) { return near + psn_distance(near, psn); }

// An empty message still takes a packet.
constexpr u32 packets_for(u32 bytes, u32 mtu) { return bytes <= mtu ? 1 : (bytes - 1) / mtu + 1; }

static_assert(unwrap(0, first_sequence(kPsnMask)) == first_sequence(kPsnMask) + 1);
static_assert(unwrap(kPsnMask, first_sequence(0)) == first_sequence(0) - 1);

}  // namespace hnsx::engine
