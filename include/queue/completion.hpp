// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A CQE in the terms of verbs. The numbers are those that ibv_wc and ib_wc share, as each user
// asserts; their wc_flags differ, so those are left to the caller.
#pragma once

#include "hw/cqe.hpp"

namespace hnsx::queue {

enum class WcStatus : u8 {
  Success = 0,
  LocalLength = 1,
  LocalQpOperation = 2,
  LocalProtection = 4,
  Flushed = 5,
  MwBind = 6,
  BadResponse = 7,
  LocalAccess = 8,
  RemoteInvalidRequest = 9,
  RemoteAccess = 10,
  RemoteOperation = 11,
  RetryExceeded = 12,
  RnrRetryExceeded = 13,
  RemoteAbort = 16,
  General = 21,
};

enum class WcOpcode : u8 {
  Send = 0,
  Write = 1,
  Read = 2,
  CompareSwap = 3,
  FetchAdd = 4,
  BindWindow = 5,
  LocalInvalidate = 6,
  Flush = 8,
  AtomicWrite = 9,
  FastRegister = 127,  // not shared: only the kernel has it, under a number that moves
  Receive = 128,
  ReceiveWriteWithImm = 129,
};

constexpr WcStatus wc_status(const hw::Cqe& cqe) {
  using enum hw::CqeStatus;
  // clang-format off
  switch (hr_reg_read(cqe, hw::CQE_STATUS)) {
    case Success:              return WcStatus::Success;
    case LocalLength:          return WcStatus::LocalLength;
    case LocalQpOperation:     return WcStatus::LocalQpOperation;
    case LocalProtection:      return WcStatus::LocalProtection;
    case Flushed:              return WcStatus::Flushed;
    case MwBind:               return WcStatus::MwBind;
    case BadResponse:          return WcStatus::BadResponse;
    case LocalAccess:          return WcStatus::LocalAccess;
    case RemoteInvalidRequest: return WcStatus::RemoteInvalidRequest;
    case RemoteAccess:         return WcStatus::RemoteAccess;
    case RemoteOperation:      return WcStatus::RemoteOperation;
    case RetryExceeded:        return WcStatus::RetryExceeded;
    case RnrRetryExceeded:     return WcStatus::RnrRetryExceeded;
    case RemoteAbort:          return WcStatus::RemoteAbort;
    case General:              break;
  }
  // clang-format on
  return WcStatus::General;
}

constexpr bool is_receive(const hw::Cqe& cqe) { return hr_reg_read(cqe, hw::CQE_S_R); }

constexpr WcOpcode wc_opcode(const hw::Cqe& cqe) {
  if (is_receive(cqe)) {
    const bool written = hr_reg_read(cqe, hw::CQE_RECV_OPCODE) == hw::RecvOpcode::WriteWithImm;
    return written ? WcOpcode::ReceiveWriteWithImm : WcOpcode::Receive;
  }
  using enum hw::WqeOpcode;
  // clang-format off
  switch (hr_reg_read(cqe, hw::CQE_SEND_OPCODE)) {
    case Write:
    case WriteWithImm:    return WcOpcode::Write;
    case Read:            return WcOpcode::Read;
    case CompareSwap:     return WcOpcode::CompareSwap;
    case FetchAdd:        return WcOpcode::FetchAdd;
    case FastRegister:    return WcOpcode::FastRegister;
    case LocalInvalidate: return WcOpcode::LocalInvalidate;
    case BindWindow:      return WcOpcode::BindWindow;
    case Flush:           return WcOpcode::Flush;
    case AtomicWrite:     return WcOpcode::AtomicWrite;
    case Send:
    case SendWithInv:
    case SendWithImm:     break;
  }
  // clang-format on
  return WcOpcode::Send;
}

// These four are for receives.
constexpr bool has_inline_data(const hw::Cqe& cqe) {
  return hr_reg_read(cqe, hw::CQE_RQ_INLINE) || hr_reg_read(cqe, hw::CQE_CQE_INLINE) != 0;
}

constexpr bool has_immediate(const hw::Cqe& cqe) {
  const hw::RecvOpcode opcode = hr_reg_read(cqe, hw::CQE_RECV_OPCODE);
  return opcode == hw::RecvOpcode::SendWithImm || opcode == hw::RecvOpcode::WriteWithImm;
}

constexpr bool has_invalidated_key(const hw::Cqe& cqe) {
  return hr_reg_read(cqe, hw::CQE_RECV_OPCODE) == hw::RecvOpcode::SendWithInv;
}

constexpr u32 big_endian_immediate(const hw::Cqe& cqe) {
  return __builtin_bswap32(hr_reg_read(cqe, hw::CQE_RKEY_IMMTDATA));
}

// Of a CQE that has failed. `has_reason` is false if a card wrote it.
constexpr u32 vendor_error(const hw::Cqe& cqe, bool has_reason) {
  return has_reason ? hw::vendor_error_of(hr_reg_read(cqe, hw::CQE_REASON))
                    : hr_reg_read(cqe, hw::CQE_SUB_STATUS);
}

// For a request that a lost device can no longer flush.
constexpr hw::Cqe flush_completion(u32 qpn, bool receive, u32 wqe_index) {
  hw::Cqe cqe{};
  hr_reg_write(cqe, hw::CQE_STATUS, hw::CqeStatus::Flushed);
  hr_reg_write(cqe, hw::CQE_REASON, hw::Reason::DeviceLost);
  hr_reg_write(cqe, hw::CQE_LCL_QPN, qpn);
  hr_reg_write(cqe, hw::CQE_S_R, receive);
  hr_reg_write(cqe, hw::CQE_WQE_IDX, wqe_index);
  if (receive) hr_reg_write(cqe, hw::CQE_RECV_OPCODE, hw::RecvOpcode::Send);
  return cqe;
}

// Whether the CQE shows that its QP is in the error state. A general error leaves the QP running.
constexpr bool shows_qp_error(const hw::Cqe& cqe) {
  const hw::CqeStatus status = hr_reg_read(cqe, hw::CQE_STATUS);
  return status != hw::CqeStatus::Success && status != hw::CqeStatus::General;
}

}  // namespace hnsx::queue
