// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The completion queue context.
#pragma once

#include "hw/field.hpp"

namespace hnsx::hw {

struct Cqc : Words<64> {};

enum class CqState : u8 { Invalid, Valid, Overflow };
enum class CqArm : u8 { None = 0, Next = 2, NextSolicited = 3 };
enum class CqeSize : u8 { B32, B64 };

inline constexpr Field<Cqc, 1, 0, CqState> CQC_CQ_ST{};
inline constexpr Bit<Cqc, 4> CQC_OVER_IGNORE{};  // a completion that finds no room is dropped
inline constexpr Field<Cqc, 7, 6, CqArm> CQC_ARM_ST{};
inline constexpr Field<Cqc, 12, 8> CQC_SHIFT{};
inline constexpr Field<Cqc, 23, 15> CQC_CEQN{};
inline constexpr Field<Cqc, 55, 32> CQC_CQN{};
inline constexpr Field<Cqc, 60, 59, CqeSize> CQC_CQE_SIZE{};
inline constexpr Bit<Cqc, 63> CQC_STASH{};
inline constexpr Address<Cqc, 115, 64> CQC_CQE_CUR_BLK_ADDR{};
inline constexpr Field<Cqc, 127, 126> CQC_CQE_HOP_NUM{};
inline constexpr Address<Cqc, 179, 128> CQC_CQE_NEX_BLK_ADDR{};
inline constexpr Field<Cqc, 187, 184> CQC_CQE_BAR_PG_SZ{};
inline constexpr Field<Cqc, 191, 188> CQC_CQE_BUF_PG_SZ{};
inline constexpr Field<Cqc, 215, 192> CQC_CQ_PRODUCER_IDX{};
inline constexpr Field<Cqc, 247, 224> CQC_CQ_CONSUMER_IDX{};
inline constexpr Address<Cqc, 316, 256> CQC_CQE_BA{};
inline constexpr Bit<Cqc, 320> CQC_DB_RECORD_EN{};
inline constexpr Address<Cqc, 383, 321> CQC_CQE_DB_RECORD_ADDR{};
// An event waits for this many completions, but no longer than the period.
inline constexpr Field<Cqc, 431, 416> CQC_CQ_MAX_CNT{};
inline constexpr Field<Cqc, 447, 432> CQC_CQ_PERIOD{};  // in microseconds, but on hip08
inline constexpr Bit<Cqc, 511> CQC_TIMESTAMPS{};        // each 64-byte CQE has its CqeTimes

// hip08 counts the period in nanoseconds.
inline constexpr u32 kHip08PeriodUnits = 1000;

}  // namespace hnsx::hw
