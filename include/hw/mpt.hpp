// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The memory protection table entry: one memory region, or one window onto a region.
#pragma once

#include "hw/field.hpp"

namespace hnsx::hw {

struct Mpt : Words<64> {};

enum class MptState : u8 { Invalid, Valid, Free };

// The low byte of a key is its consumer's to choose.
constexpr u32 mpt_index_of(u32 key) { return key >> 8; }
constexpr u32 key_of(u32 mpt_index) { return mpt_index << 8; }

inline constexpr Field<Mpt, 1, 0, MptState> MPT_ST{};
inline constexpr Field<Mpt, 3, 2> MPT_PBL_HOP_NUM{};
inline constexpr Field<Mpt, 7, 4> MPT_PBL_BA_PG_SZ{};
inline constexpr Field<Mpt, 31, 8> MPT_PD{};
inline constexpr Bit<Mpt, 32> MPT_RA_EN{};  // a fast registration may grant remote access
inline constexpr Bit<Mpt, 33> MPT_R_INV_EN{};
inline constexpr Bit<Mpt, 34> MPT_L_INV_EN{};
inline constexpr Bit<Mpt, 35> MPT_BIND_EN{};
inline constexpr Bit<Mpt, 36> MPT_ATOMIC_EN{};
inline constexpr Bit<Mpt, 37> MPT_RR_EN{};
inline constexpr Bit<Mpt, 38> MPT_RW_EN{};
inline constexpr Bit<Mpt, 39> MPT_LW_EN{};
inline constexpr Field<Mpt, 63, 40> MPT_MW_CNT{};  // the windows that are bound to a region
inline constexpr Bit<Mpt, 64> MPT_FRE{};
inline constexpr Bit<Mpt, 65> MPT_PA{};     // addresses are DMA addresses, untranslated
inline constexpr Bit<Mpt, 66> MPT_ZBVA{};   // its addresses count from 0, not from MPT_VA
inline constexpr Bit<Mpt, 68> MPT_MR_MW{};  // set: a window
inline constexpr Bit<Mpt, 69> MPT_BPD{};
inline constexpr Bit<Mpt, 70>
    MPT_BQP{};  // a window of type 2, which serves only the QP that bound it
inline constexpr Bit<Mpt, 71> MPT_INNER_PA_VLD{};
inline constexpr Field<Mpt, 95, 72> MPT_MW_BIND_QPN{};
// These three are of a region, and each needs its extension.
inline constexpr Bit<Mpt, 93> MPT_FLUSH_EN{};
inline constexpr Bit<Mpt, 94> MPT_ON_DEMAND{};
inline constexpr Bit<Mpt, 95> MPT_PI{};
inline constexpr Field<Mpt, 127, 96> MPT_BOUND_LKEY{};
inline constexpr Field<Mpt, 191, 128> MPT_LEN{};
inline constexpr Field<Mpt, 223, 192> MPT_LKEY{};
inline constexpr Field<Mpt, 287, 224> MPT_VA{};
inline constexpr Field<Mpt, 319, 288>
    MPT_PBL_SIZE{};  // pages; for a free FRE entry, the most that its PBL holds
inline constexpr Address<Mpt, 380, 320> MPT_PBL_BA{};
inline constexpr Address<Mpt, 441, 384> MPT_PA0{};
inline constexpr Address<Mpt, 505, 448> MPT_PA1{};
inline constexpr Field<Mpt, 511, 508> MPT_PBL_BUF_PG_SZ{};

}  // namespace hnsx::hw
