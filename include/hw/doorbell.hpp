// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The doorbell word of SQs, RQs, SRQs and CQs, and the records that stand in for it.
#pragma once

#include "hw/field.hpp"

namespace hnsx::hw {

struct Doorbell : Words<8> {};

enum class DoorbellCommand : u8 { Sq, Rq, Srq, CqConsume, CqArm };

inline constexpr Field<Doorbell, 23, 0> DB_TAG{};
inline constexpr Field<Doorbell, 27, 24, DoorbellCommand> DB_CMD{};
inline constexpr Field<Doorbell, 47, 32> DB_PI{};
inline constexpr Field<Doorbell, 50, 48> DB_SL{};
inline constexpr Field<Doorbell, 55, 32> DB_CQ_CI{};  // modulo twice the depth
inline constexpr Bit<Doorbell, 56> DB_CQ_NOTIFY{};    // set: solicited completions only
inline constexpr Field<Doorbell, 58, 57> DB_CQ_CMD_SN{};

// A record is a 32-bit word in memory, which the device reads when it needs the index.
inline constexpr u32 kProducerIndexMask = 0xffff;
inline constexpr u32 kCqIndexMask = 0xffffff;

}  // namespace hnsx::hw
