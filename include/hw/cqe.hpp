// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The completion queue entry.
#pragma once

#include "hw/reason.hpp"
#include "hw/wqe.hpp"

namespace hnsx::hw {

// A 64-byte CQE is this, then CqeData or CqeTimes.
struct Cqe : Words<32> {};

enum class CqeStatus : u8 {
  Success = 0x00,
  LocalLength = 0x01,
  LocalQpOperation = 0x02,
  LocalProtection = 0x04,
  Flushed = 0x05,
  MwBind = 0x06,
  BadResponse = 0x10,
  LocalAccess = 0x11,
  RemoteInvalidRequest = 0x12,
  RemoteAccess = 0x13,
  RemoteOperation = 0x14,
  RetryExceeded = 0x15,
  RnrRetryExceeded = 0x16,
  RemoteAbort = 0x22,
  General = 0x23,
};

enum class RecvOpcode : u8 { WriteWithImm, Send, SendWithImm, SendWithInv };
enum class NetworkType : u8 { RoceV1, Ipv4, Ipv6 };

inline constexpr Field<Cqe, 4, 0, WqeOpcode> CQE_SEND_OPCODE{};
inline constexpr Field<Cqe, 4, 0, RecvOpcode> CQE_RECV_OPCODE{};
inline constexpr Bit<Cqe, 5> CQE_RQ_INLINE{};  // the message is in its receive WQE
inline constexpr Bit<Cqe, 6> CQE_S_R{};        // set: a receive
inline constexpr Bit<Cqe, 7> CQE_OWNER{};
inline constexpr Field<Cqe, 15, 8, CqeStatus> CQE_STATUS{};
inline constexpr Field<Cqe, 31, 16> CQE_WQE_IDX{};  // the WQE's slot in its ring
inline constexpr Field<Cqe, 63, 32> CQE_RKEY_IMMTDATA{};
inline constexpr Field<Cqe, 87, 64> CQE_XRC_SRQN{};
inline constexpr Field<Cqe, 89, 88> CQE_CQE_INLINE{};  // unless 0, the message is in CqeData
inline constexpr Field<Cqe, 119, 96> CQE_LCL_QPN{};
inline constexpr Field<Cqe, 127, 120> CQE_SUB_STATUS{};
inline constexpr Field<Cqe, 127, 120, Reason> CQE_REASON{};  // with Extension::Reasons
inline constexpr Field<Cqe, 159, 128> CQE_BYTE_CNT{};
// With Extension::HostNetwork, in place of a source MAC: the GID that a datagram came to.
inline constexpr Field<Cqe, 167, 160> CQE_GID_IDX{};
inline constexpr Bit<Cqe, 168> CQE_GID_VLD{};
// With QPCEX_SEND_STATES, of a send that failed or was flushed: the QP still receives.
inline constexpr Bit<Cqe, 169> CQE_SQ_ERROR{};
inline constexpr Field<Cqe, 209, 208, NetworkType> CQE_PORT_TYPE{};
inline constexpr Field<Cqe, 221, 210> CQE_VID{};
inline constexpr Bit<Cqe, 222> CQE_VID_VLD{};
inline constexpr Field<Cqe, 247, 224> CQE_RMT_QPN{};
inline constexpr Field<Cqe, 250, 248> CQE_SL{};
inline constexpr Field<Cqe, 253, 251> CQE_PORTN{};
inline constexpr Bit<Cqe, 254> CQE_GRH{};

using CqeData = std::array<u8, 32>;

inline CqeData& data_after(Cqe& wide) { return *reinterpret_cast<CqeData*>(&wide + 1); }

// Padding, unless the CQ has CQC_TIMESTAMPS.
struct CqeTimes : Words<32> {};
inline constexpr Field<CqeTimes, 63, 0> CQE_TICKS{};         // of the device's clock
inline constexpr Field<CqeTimes, 127, 64> CQE_WALL_CLOCK{};  // nanoseconds since 1970

inline CqeTimes& times_after(Cqe& wide) { return *reinterpret_cast<CqeTimes*>(&wide + 1); }

}  // namespace hnsx::hw
