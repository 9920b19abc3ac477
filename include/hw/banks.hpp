// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The device spreads its work over banks, which the low bits of a QP's or CQ's number name.
#pragma once

#include "hw/types.hpp"

namespace hnsx::hw {

inline constexpr u32 kQpBanks = 8;
inline constexpr u32 kCqBanks = 4;

// A bit for each bank.
using Banks = u8;
inline constexpr Banks kAllQpBanks = 0xff;
inline constexpr Banks kAllCqBanks = 0x0f;

// With Capability::LimitedBanks: those of every CQ, and of QPs that have extended SGEs.
inline constexpr Banks kLimitedCqBanks = 0x09;
inline constexpr Banks kLimitedQpBanks = 0x42;

// A QP must lie in one of the two banks that are wired to its send CQ's.
constexpr Banks qp_banks_for(u32 send_cqn) { return 3 << send_cqn % kCqBanks * 2; }

}  // namespace hnsx::hw
