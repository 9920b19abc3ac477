// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Offsets in the register BAR, and the interrupt vectors.
#pragma once

#include "hw/types.hpp"

namespace hnsx::hw {

inline constexpr u32 kRegDoorbell = 0x230;      // 64 bits
inline constexpr u32 kRegEqDoorbell = 0x238;    // 64 bits
inline constexpr u32 kRegPageDoorbell = 0x240;  // 64 bits; needs Extension::OnDemand

inline constexpr u32 kRegCmdqBaseLow = 0x7000;
inline constexpr u32 kRegCmdqBaseHigh = 0x7004;
inline constexpr u32 kRegCmdqDepth = 0x7008;  // in units of kCmdqDepthUnit descriptors
inline constexpr u32 kRegCmdqProducer = 0x7010;
inline constexpr u32 kRegCmdqConsumer = 0x7014;
inline constexpr u32 kCmdqDepthUnit = 8;

inline constexpr u32 kRegAbnormalConfig = 0x13000;
inline constexpr u32 kRegAbnormalStatus = 0x13004;
inline constexpr u32 kRegAbnormalEnable = 0x13008;
inline constexpr u32 kRegEventEnable = 0x1300c;  // one 32-bit register for each event queue

inline constexpr u32 kAbnormalVector = 0;
inline constexpr u32 kAeqVector = 1;
inline constexpr u32 kFirstCeqVector = 2;

inline constexpr u8 kRevisionHip08 = 0x21;
inline constexpr u8 kRevisionHip09 = 0x30;

// hip08's RNR timer misbehaves unless its clock is told to run a thousand times too fast. Periods
// are scaled to match, and ACK timeouts, which are logarithms, are offset.
inline constexpr u32 kHip08ClockFactor = 1000;
inline constexpr u32 kHip08TimeoutOffset = 10;

}  // namespace hnsx::hw
