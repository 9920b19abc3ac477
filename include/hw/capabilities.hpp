// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The answer to Command::QueryCapabilities: six chained descriptors (hip08 has no F).
#pragma once

#include "hw/command.hpp"
#include "hw/eq.hpp"
#include "hw/qpc.hpp"

namespace hnsx::hw {

// Bit numbers: 0 to 11 come from PF_CAPS_C_CAP_FLAGS, the rest from PF_CAPS_D_CAP_FLAGS_EX.
enum class Capability : u8 {
  Reregistration = 0,
  RoceV2 = 1,
  RqInline = 2,
  CqRecordDoorbell = 3,
  QpRecordDoorbell = 4,
  Srq = 5,
  Xrc = 6,
  Windows = 7,
  FastRegistration = 8,
  QpFlowControl = 9,
  Atomic = 10,
  DirectWqe = 12,
  OwnerDoorbell = 14,
  Dca = 15,
  Stash = 17,
  CqeInline = 19,
  SrqRecordDoorbell = 22,
  LimitedBanks = 23,  // see hw/banks.hpp
};
inline constexpr u32 kCapFlagsExShift = 12;

template <class... Flag>
constexpr u32 bits_of(Flag... flag) {
  return ((1U << static_cast<u32>(flag)) | ...);
}

// Fields marked log2 hold the logarithm of the number that they name.

struct CapsA : BodyWords {};
inline constexpr Field<CapsA, 7, 0> PF_CAPS_A_NUMBER_PORTS{};
inline constexpr Field<CapsA, 15, 8> PF_CAPS_A_LOCAL_CA_ACK_DELAY{};
inline constexpr Field<CapsA, 31, 16> PF_CAPS_A_MAX_SQ_SG{};
inline constexpr Field<CapsA, 47, 32> PF_CAPS_A_MAX_SQ_INLINE{};
inline constexpr Field<CapsA, 63, 48> PF_CAPS_A_MAX_RQ_SG{};
inline constexpr Field<CapsA, 143, 128> PF_CAPS_A_MAX_SRQ_SGES{};
inline constexpr Field<CapsA, 151, 144> PF_CAPS_A_NUM_AEQ_VECTORS{};
inline constexpr Field<CapsA, 159, 152> PF_CAPS_A_NUM_OTHER_VECTORS{};
inline constexpr Field<CapsA, 167, 160> PF_CAPS_A_MAX_SQ_DESC_SZ{};
inline constexpr Field<CapsA, 175, 168> PF_CAPS_A_MAX_RQ_DESC_SZ{};
inline constexpr Field<CapsA, 191, 184> PF_CAPS_A_CQE_SZ{};

struct CapsB : BodyWords {};
inline constexpr Field<CapsB, 7, 0> PF_CAPS_B_MTPT_ENTRY_SZ{};
inline constexpr Field<CapsB, 15, 8> PF_CAPS_B_IRRL_ENTRY_SZ{};
inline constexpr Field<CapsB, 23, 16> PF_CAPS_B_TRRL_ENTRY_SZ{};
inline constexpr Field<CapsB, 31, 24> PF_CAPS_B_CQC_ENTRY_SZ{};
inline constexpr Field<CapsB, 39, 32> PF_CAPS_B_SRQC_ENTRY_SZ{};
inline constexpr Field<CapsB, 47, 40> PF_CAPS_B_IDX_ENTRY_SZ{};
inline constexpr Field<CapsB, 55, 48> PF_CAPS_B_SCCC_SZ{};
inline constexpr Field<CapsB, 63, 56, Mtu> PF_CAPS_B_MAX_MTU{};
inline constexpr Field<CapsB, 79, 64> PF_CAPS_B_QPC_SZ{};
inline constexpr Field<CapsB, 119, 112> PF_CAPS_B_MIN_CQES{};
inline constexpr Field<CapsB, 127, 120> PF_CAPS_B_MIN_WQES{};
inline constexpr Field<CapsB, 159, 128> PF_CAPS_B_PAGE_SIZE_CAP{};
inline constexpr Field<CapsB, 167, 160> PF_CAPS_B_PKEY_TABLE_LEN{};
inline constexpr Field<CapsB, 175, 168> PF_CAPS_B_PHY_NUM_UARS{};
inline constexpr Field<CapsB, 183, 176> PF_CAPS_B_CTX_HOP_NUM{};
inline constexpr Field<CapsB, 191, 184>
    PF_CAPS_B_PBL_HOP_NUM{};  // of CQ and SRQ buffers; a region's PBL has as many as it needs

struct CapsC : BodyWords {};
inline constexpr Field<CapsC, 19, 0> PF_CAPS_C_NUM_PDS{};  // log2
inline constexpr Field<CapsC, 31, 20> PF_CAPS_C_CAP_FLAGS{};
inline constexpr Field<CapsC, 51, 32> PF_CAPS_C_NUM_CQS{};  // log2
inline constexpr Field<CapsC, 60, 52> PF_CAPS_C_MAX_GID{};
inline constexpr Field<CapsC, 86, 64> PF_CAPS_C_CQ_DEPTH{};   // log2
inline constexpr Field<CapsC, 91, 87> PF_CAPS_C_NUM_XRCDS{};  // log2
inline constexpr Field<CapsC, 115, 96> PF_CAPS_C_NUM_MRWS{};  // log2
inline constexpr Field<CapsC, 147, 128> PF_CAPS_C_NUM_QPS{};  // log2
inline constexpr Field<CapsC, 155, 148> PF_CAPS_C_MAX_ORD{};
inline constexpr Field<CapsC, 175, 160> PF_CAPS_C_SQ_DEPTH{};  // log2; of RQs too

struct CapsD : BodyWords {};
inline constexpr Field<CapsD, 19, 0> PF_CAPS_D_NUM_SRQS{};  // log2
inline constexpr Field<CapsD, 21, 20> PF_CAPS_D_RQWQE_HOP_NUM{};
inline constexpr Field<CapsD, 23, 22> PF_CAPS_D_EX_SGE_HOP_NUM{};
inline constexpr Field<CapsD, 25, 24> PF_CAPS_D_SQWQE_HOP_NUM{};
inline constexpr Field<CapsD, 29, 26> PF_CAPS_D_CONG_CAP{};   // a bit for each Congestion
inline constexpr Field<CapsD, 47, 32> PF_CAPS_D_SRQ_DEPTH{};  // log2
inline constexpr Field<CapsD, 63, 48> PF_CAPS_D_CAP_FLAGS_EX{};
inline constexpr Field<CapsD, 85, 64> PF_CAPS_D_CEQ_DEPTH{};  // log2
inline constexpr Field<CapsD, 95, 86> PF_CAPS_D_NUM_CEQS{};
inline constexpr Field<CapsD, 117, 96> PF_CAPS_D_AEQ_DEPTH{};  // log2
inline constexpr Field<CapsD, 119, 118, EqArm> PF_CAPS_D_AEQ_ARM_ST{};
inline constexpr Field<CapsD, 121, 120, EqArm> PF_CAPS_D_CEQ_ARM_ST{};
inline constexpr Field<CapsD, 127, 122, Congestion> PF_CAPS_D_DEFAULT_ALG{};
inline constexpr Field<CapsD, 147, 128> PF_CAPS_D_RSV_PDS{};
inline constexpr Field<CapsD, 155, 148> PF_CAPS_D_NUM_UARS{};  // log2
inline constexpr Field<CapsD, 179, 160> PF_CAPS_D_RSV_QPS{};
inline constexpr Field<CapsD, 187, 180> PF_CAPS_D_RSV_UARS{};

struct CapsE : BodyWords {};
inline constexpr Field<CapsE, 19, 0> PF_CAPS_E_RSV_MRWS{};
inline constexpr Field<CapsE, 31, 20> PF_CAPS_E_CHUNK_SIZE_SHIFT{};
inline constexpr Field<CapsE, 51, 32> PF_CAPS_E_RSV_CQS{};
inline constexpr Field<CapsE, 63, 52> PF_CAPS_E_RSV_XRCDS{};
inline constexpr Field<CapsE, 83, 64> PF_CAPS_E_RSV_SRQS{};
inline constexpr Field<CapsE, 143, 128> PF_CAPS_E_CEQ_MAX_CNT{};
inline constexpr Field<CapsE, 159, 144> PF_CAPS_E_CEQ_PERIOD{};
inline constexpr Field<CapsE, 175, 160> PF_CAPS_E_AEQ_MAX_CNT{};
inline constexpr Field<CapsE, 191, 176> PF_CAPS_E_AEQ_PERIOD{};

struct CapsF : BodyWords {};
inline constexpr Field<CapsF, 31, 0> PF_CAPS_F_MAX_ACK_REQ_MSG_LEN{};

}  // namespace hnsx::hw
