// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Event queues: their context, entries and doorbell. CEQs are numbered from 0; the AEQ follows.
#pragma once

#include "hw/field.hpp"

namespace hnsx::hw {

struct Eqc : Words<64> {};

enum class EqState : u8 { Invalid, Valid, Overflow, Failure };
enum class EqArm : u8 { Fired = 0, Armed = 1, AlwaysArmed = 3 };
enum class EqeSize : u8 { Compact, B64 };

inline constexpr Field<Eqc, 1, 0, EqState> EQC_EQ_ST{};
inline constexpr Field<Eqc, 3, 2> EQC_EQE_HOP_NUM{};
inline constexpr Field<Eqc, 7, 6, EqArm> EQC_ARM_ST{};
inline constexpr Field<Eqc, 15, 8> EQC_EQN{};
inline constexpr Field<Eqc, 35, 32> EQC_EQE_BA_PG_SZ{};
inline constexpr Field<Eqc, 39, 36> EQC_EQE_BUF_PG_SZ{};
inline constexpr Field<Eqc, 79, 64> EQC_EQ_MAX_CNT{};
inline constexpr Field<Eqc, 95, 80> EQC_EQ_PERIOD{};
inline constexpr Address<Eqc, 188, 128> EQC_EQE_BA{};
inline constexpr Field<Eqc, 199, 192> EQC_SHIFT{};
inline constexpr Address<Eqc, 259, 208> EQC_CUR_EQE_BA{};
inline constexpr Address<Eqc, 339, 288> EQC_NEX_EQE_BA{};
inline constexpr Field<Eqc, 341, 340, EqeSize> EQC_EQE_SIZE{};

// Entries are these sizes when compact, and padded to 64 bytes otherwise.
struct Ceqe : Words<4> {};
struct Aeqe : Words<16> {};
inline constexpr u32 kWideEqeSize = 64;

enum class Event : u8 {
  CommEstablished = 0x03,
  SqDrained = 0x04,
  QpFatal = 0x05,
  QpInvalidRequest = 0x06,
  QpAccessError = 0x07,
  SrqLimitReached = 0x08,
  LastWqeReached = 0x09,
  SrqFatal = 0x0a,
  CqAccessError = 0x0b,
  CqOverflow = 0x0c,
  MailboxDone = 0x13,
  XrcDomainViolation = 0x16,
  InvalidXrcHeader = 0x17,
  PageFault = 0x80,  // see hw/paging.hpp
};

inline constexpr Field<Ceqe, 23, 0> CEQE_CQN{};
inline constexpr Bit<Ceqe, 31> CEQE_OWNER{};

inline constexpr Field<Aeqe, 7, 0, Event> AEQE_EVENT_TYPE{};
inline constexpr Field<Aeqe, 15, 8> AEQE_SUB_TYPE{};
inline constexpr Bit<Aeqe, 31> AEQE_OWNER{};
inline constexpr Field<Aeqe, 55, 32> AEQE_EVENT_QUEUE_NUM{};
inline constexpr Field<Aeqe, 111, 96> AEQE_CMD_TOKEN{};
inline constexpr Field<Aeqe, 119, 112> AEQE_CMD_STATUS{};

struct EqDoorbell : Words<8> {};

enum class EqDoorbellCommand : u8 { Aeq, AeqArm, Ceq, CeqArm };

inline constexpr Field<EqDoorbell, 7, 0> EQ_DB_TAG{};
inline constexpr Field<EqDoorbell, 17, 16, EqDoorbellCommand> EQ_DB_CMD{};
inline constexpr Field<EqDoorbell, 55, 32> EQ_DB_CI{};

}  // namespace hnsx::hw
