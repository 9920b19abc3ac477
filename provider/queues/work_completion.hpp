// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// From a CQE to an ibv_wc.
#pragma once

#include <infiniband/verbs.h>

#include "queue/completion.hpp"

namespace hnsx::provider {

template <class Shared, class Verbs>
constexpr bool same_number(Shared shared, Verbs verbs) {
  return static_cast<int>(shared) == static_cast<int>(verbs);
}

static_assert(same_number(queue::WcStatus::Success, IBV_WC_SUCCESS));
static_assert(same_number(queue::WcStatus::LocalLength, IBV_WC_LOC_LEN_ERR));
static_assert(same_number(queue::WcStatus::LocalQpOperation, IBV_WC_LOC_QP_OP_ERR));
static_assert(same_number(queue::WcStatus::LocalProtection, IBV_WC_LOC_PROT_ERR));
static_assert(same_number(queue::WcStatus::Flushed, IBV_WC_WR_FLUSH_ERR));
static_assert(same_number(queue::WcStatus::MwBind, IBV_WC_MW_BIND_ERR));
static_assert(same_number(queue::WcStatus::BadResponse, IBV_WC_BAD_RESP_ERR));
static_assert(same_number(queue::WcStatus::LocalAccess, IBV_WC_LOC_ACCESS_ERR));
static_assert(same_number(queue::WcStatus::RemoteInvalidRequest, IBV_WC_REM_INV_REQ_ERR));
static_assert(same_number(queue::WcStatus::RemoteAccess, IBV_WC_REM_ACCESS_ERR));
static_assert(same_number(queue::WcStatus::RemoteOperation, IBV_WC_REM_OP_ERR));
static_assert(same_number(queue::WcStatus::RetryExceeded, IBV_WC_RETRY_EXC_ERR));
static_assert(same_number(queue::WcStatus::RnrRetryExceeded, IBV_WC_RNR_RETRY_EXC_ERR));
static_assert(same_number(queue::WcStatus::RemoteAbort, IBV_WC_REM_ABORT_ERR));
static_assert(same_number(queue::WcStatus::General, IBV_WC_GENERAL_ERR));

static_assert(same_number(queue::WcOpcode::Send, IBV_WC_SEND));
static_assert(same_number(queue::WcOpcode::Write, IBV_WC_RDMA_WRITE));
static_assert(same_number(queue::WcOpcode::Read, IBV_WC_RDMA_READ));
static_assert(same_number(queue::WcOpcode::CompareSwap, IBV_WC_COMP_SWAP));
static_assert(same_number(queue::WcOpcode::FetchAdd, IBV_WC_FETCH_ADD));
static_assert(same_number(queue::WcOpcode::BindWindow, IBV_WC_BIND_MW));
static_assert(same_number(queue::WcOpcode::LocalInvalidate, IBV_WC_LOCAL_INV));
static_assert(same_number(queue::WcOpcode::Receive, IBV_WC_RECV));
static_assert(same_number(queue::WcOpcode::ReceiveWriteWithImm, IBV_WC_RECV_RDMA_WITH_IMM));

// No service level crosses IP. Providers give a datagram's kind of packet in its place, and UCX
// goes by that to find the IP header.
constexpr u8 packet_kind_of(const hw::Cqe& cqe) {
  const hw::NetworkType network = hr_reg_read(cqe, hw::CQE_PORT_TYPE);
  return network == hw::NetworkType::Ipv4 ? 2 : network == hw::NetworkType::Ipv6 ? 1 : 0;
}

inline void describe_arrival(const hw::Cqe& cqe, ibv_wc& wc) {
  wc.src_qp = hr_reg_read(cqe, hw::CQE_RMT_QPN);
  if (hr_reg_read(cqe, hw::CQE_GRH)) {
    wc.wc_flags |= IBV_WC_GRH;
    wc.sl = packet_kind_of(cqe);
  }
  if (queue::has_immediate(cqe)) {
    wc.wc_flags |= IBV_WC_WITH_IMM;
    wc.imm_data = queue::big_endian_immediate(cqe);
  } else if (queue::has_invalidated_key(cqe)) {
    wc.wc_flags |= IBV_WC_WITH_INV;
    wc.invalidated_rkey = hr_reg_read(cqe, hw::CQE_RKEY_IMMTDATA);
  }
}

// `has_reason` is as for queue::vendor_error.
inline void describe(const hw::Cqe& cqe, u64 wr_id, bool has_reason, ibv_wc& wc) {
  wc = {.wr_id = wr_id,
        .status = static_cast<ibv_wc_status>(queue::wc_status(cqe)),
        .opcode = static_cast<ibv_wc_opcode>(queue::wc_opcode(cqe)),
        .byte_len = hr_reg_read(cqe, hw::CQE_BYTE_CNT),
        .qp_num = hr_reg_read(cqe, hw::CQE_LCL_QPN)};
  if (wc.status != IBV_WC_SUCCESS)
    wc.vendor_err = queue::vendor_error(cqe, has_reason);
  else if (queue::is_receive(cqe))
    describe_arrival(cqe, wc);
}

}  // namespace hnsx::provider
