// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The shared receive queue context. Its index ring holds 32-bit numbers of WQE slots.
#pragma once

#include "hw/field.hpp"

namespace hnsx::hw {

struct Srqc : Words<64> {};

enum class SrqState : u8 { Invalid, Valid };

inline constexpr Field<Srqc, 1, 0, SrqState> SRQC_SRQ_ST{};
inline constexpr Field<Srqc, 3, 2> SRQC_WQE_HOP_NUM{};
inline constexpr Field<Srqc, 7, 4> SRQC_SHIFT{};
inline constexpr Field<Srqc, 31, 8> SRQC_SRQN{};
inline constexpr Field<Srqc, 47, 32> SRQC_LIMIT_WL{};
inline constexpr Field<Srqc, 87, 64> SRQC_XRCD{};
inline constexpr Field<Srqc, 111, 96> SRQC_PRODUCER_IDX{};
inline constexpr Field<Srqc, 127, 112> SRQC_CONSUMER_IDX{};
inline constexpr Address<Srqc, 188, 128> SRQC_WQE_BT_BA{};
inline constexpr Bit<Srqc, 191> SRQC_SRQ_TYPE{};  // set: XRC
inline constexpr Field<Srqc, 215, 192> SRQC_PD{};
inline constexpr Field<Srqc, 219, 216> SRQC_RQWS{};
inline constexpr Address<Srqc, 284, 224> SRQC_IDX_BT_BA{};
inline constexpr Address<Srqc, 339, 288> SRQC_IDX_CUR_BLK_ADDR{};
inline constexpr Field<Srqc, 343, 342> SRQC_IDX_HOP_NUM{};
inline constexpr Field<Srqc, 347, 344> SRQC_IDX_BA_PG_SZ{};
inline constexpr Field<Srqc, 351, 348> SRQC_IDX_BUF_PG_SZ{};
inline constexpr Address<Srqc, 403, 352> SRQC_IDX_NXT_BLK_ADDR{};
inline constexpr Field<Srqc, 439, 416> SRQC_XRC_CQN{};
inline constexpr Field<Srqc, 443, 440> SRQC_WQE_BA_PG_SZ{};
inline constexpr Field<Srqc, 447, 444> SRQC_WQE_BUF_PG_SZ{};
inline constexpr Bit<Srqc, 448> SRQC_DB_RECORD_EN{};
inline constexpr Address<Srqc, 511, 449> SRQC_DB_RECORD_ADDR{};

}  // namespace hnsx::hw
