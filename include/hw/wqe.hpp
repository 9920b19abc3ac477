// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Work queue entries. Immediate data is stored as a number, not in network byte order.
#pragma once

#include "hw/field.hpp"

namespace hnsx::hw {

// One scatter/gather entry. A receive WQE is an array of these, ended early by an empty one.
struct Sge : Words<16> {};

inline constexpr Field<Sge, 31, 0> SGE_LEN{};
inline constexpr Field<Sge, 63, 32> SGE_LKEY{};
inline constexpr Field<Sge, 127, 64> SGE_ADDR{};

// hip08 ends a receive list with this length, and needs a spare entry for it.
inline constexpr u32 kEndOfListLength = 0x80000000;
inline constexpr u32 kMaxMessageSize = 0x80000000;

enum class WqeOpcode : u8 {
  Send = 0x0,
  SendWithInv = 0x1,
  SendWithImm = 0x2,
  Write = 0x3,
  WriteWithImm = 0x4,
  Read = 0x5,
  CompareSwap = 0x6,
  FetchAdd = 0x7,
  FastRegister = 0xa,
  LocalInvalidate = 0xb,  // needs Extension::LocalInvalidate
  BindWindow = 0xc,
  Flush = 0x1c,  // needs Extension::Flush; laid out as a WRITE of WQE_MSG_LEN bytes with no SGE
  AtomicWrite = 0x1d,  // needs Extension::AtomicWrite; laid out as a WRITE of eight bytes
};

// WQE_ fields are common to all services; the others overlay each other.
struct SendWqe : Words<64> {};

inline constexpr Field<SendWqe, 4, 0, WqeOpcode> WQE_OPCODE{};
inline constexpr Bit<SendWqe, 7> WQE_OWNER{};
inline constexpr Bit<SendWqe, 8> WQE_CQE{};
inline constexpr Bit<SendWqe, 9> WQE_FENCE{};  // older providers' fence
inline constexpr Bit<SendWqe, 10>
    WQE_SO{};  // strong ordering: the fence of the kernel and newer providers
inline constexpr Bit<SendWqe, 11> WQE_SE{};
inline constexpr Bit<SendWqe, 12> WQE_INLINE{};
inline constexpr Field<SendWqe, 63, 32> WQE_MSG_LEN{};
inline constexpr Field<SendWqe, 95, 64> WQE_IMMTDATA{};
inline constexpr Field<SendWqe, 95, 64> WQE_INV_KEY{};
inline constexpr Field<SendWqe, 127, 120> WQE_SGE_NUM{};
inline constexpr Field<SendWqe, 151, 128> WQE_MSG_START_SGE_IDX{};
inline constexpr Bit<SendWqe, 159>
    WQE_INL_TYPE{};  // inline data is in the extended SGE ring, not in the WQE

inline constexpr Field<SendWqe, 119, 96> RC_WQE_XRC_SRQN{};
inline constexpr Field<SendWqe, 191, 160> RC_WQE_RKEY{};
inline constexpr Field<SendWqe, 255, 192> RC_WQE_VA{};
inline constexpr Field<SendWqe, 447, 384> RC_WQE_SWAP_ADD{};
inline constexpr Field<SendWqe, 511, 448> RC_WQE_COMPARE{};

// Under QPC_DCA_MODE a WQE names its QP, since its page may hold another's from before.
inline constexpr Field<SendWqe, 6, 5> RC_WQE_SQPN_L{};
inline constexpr Field<SendWqe, 30, 13> RC_WQE_SQPN_H{};

constexpr void tag_with_qpn(SendWqe& wqe, u32 qpn) {
  hr_reg_write(wqe, RC_WQE_SQPN_L, qpn & RC_WQE_SQPN_L.max);
  hr_reg_write(wqe, RC_WQE_SQPN_H, qpn >> RC_WQE_SQPN_L.width);
}

constexpr u32 tagged_qpn(const SendWqe& wqe) {
  return hr_reg_read(wqe, RC_WQE_SQPN_H) << RC_WQE_SQPN_L.width | hr_reg_read(wqe, RC_WQE_SQPN_L);
}

// A direct WQE is also stored to its QP's page in the second BAR, and stands in for the doorbell.
// It has these in place of the QPN, so a DCA QP has none.
inline constexpr Field<SendWqe, 6, 5> DWQE_SL_L{};
inline constexpr Field<SendWqe, 14, 13> DWQE_SL_H{};
inline constexpr Field<SendWqe, 30, 15> DWQE_PI{};
inline constexpr Bit<SendWqe, 31> DWQE_FLAG{};

// The second half of an RC WQE holds its first SGEs (an atomic has one), or short inline data.
inline constexpr u32 kRcPayloadOffset = 32;
inline constexpr u32 kRcSgesInWqe = 2;
inline constexpr u32 kRcInlineInWqe = 32;

// A fast registration takes its new key and its address from RC_WQE_RKEY and RC_WQE_VA.
inline constexpr Field<SendWqe, 95, 32> FRMR_PBL_BA{};
inline constexpr Field<SendWqe, 159, 96> FRMR_LEN{};
inline constexpr Field<SendWqe, 287, 256> FRMR_PBL_SIZE{};
inline constexpr Field<SendWqe, 295, 292> FRMR_PBL_BUF_PG_SZ{};
inline constexpr Bit<SendWqe, 298> FRMR_BIND_EN{};
inline constexpr Bit<SendWqe, 299> FRMR_ATOMIC{};
inline constexpr Bit<SendWqe, 300> FRMR_RR{};
inline constexpr Bit<SendWqe, 301> FRMR_RW{};
inline constexpr Bit<SendWqe, 302> FRMR_LW{};

// A bind takes the region's key and the window's address from RC_WQE_RKEY and RC_WQE_VA.
inline constexpr Field<SendWqe, 95, 64> BIND_NEW_RKEY{};
inline constexpr Field<SendWqe, 159, 96> BIND_LEN{};
inline constexpr Bit<SendWqe, 256> BIND_MW_TYPE{};  // set: type 2
inline constexpr Bit<SendWqe, 257> BIND_ZBVA{};
inline constexpr Bit<SendWqe, 258> BIND_ATOMIC{};
inline constexpr Bit<SendWqe, 259> BIND_RR{};
inline constexpr Bit<SendWqe, 260> BIND_RW{};

// As in the FETH.
inline constexpr Field<SendWqe, 259, 256> FLUSH_PLACEMENT{};
inline constexpr Field<SendWqe, 261, 260> FLUSH_SELECTIVITY{};
inline constexpr u32 kFlushGlobal = 1;       // a placement: visible to the peer's CPUs
inline constexpr u32 kFlushPersistent = 2;   // another
inline constexpr u32 kFlushWholeRegion = 1;  // a selectivity; 0 is the range alone

inline constexpr Field<SendWqe, 119, 96> UD_WQE_PD{};
inline constexpr Field<SendWqe, 191, 176> UD_WQE_UDPSPN{};
inline constexpr Field<SendWqe, 223, 192> UD_WQE_QKEY{};
inline constexpr Field<SendWqe, 247, 224> UD_WQE_DQPN{};
inline constexpr Field<SendWqe, 271, 256> UD_WQE_VLAN{};  // hip08
inline constexpr Field<SendWqe, 279, 272> UD_WQE_HOPLIMIT{};
inline constexpr Field<SendWqe, 287, 280> UD_WQE_TCLASS{};  // DSCP
inline constexpr Field<SendWqe, 307, 288> UD_WQE_FLOW_LABEL{};
inline constexpr Field<SendWqe, 311, 308> UD_WQE_SL{};
inline constexpr Bit<SendWqe, 318> UD_WQE_VLAN_EN{};  // hip08
inline constexpr Octets<SendWqe, 367, 320, Mac> UD_WQE_DMAC{};
inline constexpr Field<SendWqe, 375, 368> UD_WQE_SGID_IDX{};
inline constexpr Octets<SendWqe, 511, 384, Gid> UD_WQE_DGID{};

// A UD WQE holds no SGE. Up to 8 inline bytes are spread over its spare bits, lowest first; they
// take the upper half of WQE_MSG_LEN, so the length of such a WQE is UD_WQE_INLINE_LEN.
inline constexpr u32 kUdInlineInWqe = 8;
inline constexpr Field<SendWqe, 47, 32> UD_WQE_INLINE_LEN{};
inline constexpr Field<SendWqe, 63, 48> UD_WQE_INLINE_15_0{};
inline constexpr Field<SendWqe, 127, 120> UD_WQE_INLINE_23_16{};
inline constexpr Field<SendWqe, 151, 128> UD_WQE_INLINE_47_24{};
inline constexpr Field<SendWqe, 175, 160> UD_WQE_INLINE_63_48{};

}  // namespace hnsx::hw
