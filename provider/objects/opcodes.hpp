// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Which requests a QP takes, by its type and its device.
#pragma once

#include <cstring>

#include "objects/context.hpp"

namespace hnsx::provider {

// Each has the bit of its ibv_wr_opcode, but for FLUSH and ATOMIC WRITE, in enum
// ibv_qp_create_send_ops_flags.
static_assert(IBV_QP_EX_WITH_RDMA_WRITE == 1 << IBV_WR_RDMA_WRITE &&
              IBV_QP_EX_WITH_SEND_WITH_INV == 1 << IBV_WR_SEND_WITH_INV);

// A bit for each ibv_wr_opcode.
inline u32 opcodes_for(const Context& context, ibv_qp_type type) {
  u32 opcodes = IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_IMM;
  if (type == IBV_QPT_UD) return opcodes;

  opcodes |= IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM;
  if (context.has(HNSX_FEATURE_LOCAL_INV)) opcodes |= IBV_QP_EX_WITH_LOCAL_INV;
  if (context.has(HNSX_FEATURE_WINDOWS)) opcodes |= IBV_QP_EX_WITH_BIND_MW;
  if (type == IBV_QPT_UC) return opcodes;

  opcodes |= IBV_QP_EX_WITH_RDMA_READ | IBV_QP_EX_WITH_SEND_WITH_INV;
  if (context.has(HNSX_FEATURE_ATOMICS))
    opcodes |= IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP | IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD;
  if (context.has(HNSX_FEATURE_ATOMIC_WRITE)) opcodes |= 1U << libibverbs::kWrAtomicWrite;
  if (context.has(HNSX_FEATURE_FLUSH)) opcodes |= 1U << libibverbs::kWrFlush;
  return opcodes;
}

// Those that need nothing but one segment and, but for a SEND, a remote address.
constexpr u32 plain_opcodes_for(ibv_qp_type type) {
  if (type != IBV_QPT_RC && type != IBV_QPT_UC) return 0;
  return IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_READ;
}

// Those for which this release of libibverbs has an ibv_wr_* call.
inline u64 send_ops_flags_of(u32 opcodes, u32 release) {
  using namespace libibverbs;
  u64 flags = opcodes & ~(1U << kWrAtomicWrite | 1U << kWrFlush);
  if ((opcodes >> kWrAtomicWrite & 1) && release >= kAtomicWriteSince)
    flags |= kQpExWithAtomicWrite;
  if ((opcodes >> kWrFlush & 1) && release >= kFlushSince) flags |= kQpExWithFlush;
  return flags;
}

// An ibv_send_wr has no fields for a FLUSH, so only a batch can hold one, in those of an atomic.
struct FlushRequest {
  u64 address;
  u64 length;
  u32 rkey;
  u8 placement;
  u8 selectivity;

  static FlushRequest in(const ibv_send_wr& request) {
    FlushRequest flush;
    std::memcpy(&flush, &request.wr, sizeof(flush));
    return flush;
  }
  void put_in(ibv_send_wr& request) const { std::memcpy(&request.wr, this, sizeof(*this)); }
};
static_assert(sizeof(FlushRequest) <= sizeof(ibv_send_wr::wr));

}  // namespace hnsx::provider
