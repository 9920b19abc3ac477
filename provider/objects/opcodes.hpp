// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Which requests a QP takes, by its type and its device.
#pragma once

#include "objects/context.hpp"

namespace hnsx::provider {

// Each has the bit of its ibv_wr_opcode, but for ATOMIC WRITE, in enum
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
  return opcodes;
}

// Those that need nothing but one segment and, but for a SEND, a remote address.
constexpr u32 plain_opcodes_for(ibv_qp_type type) {
  if (type != IBV_QPT_RC && type != IBV_QPT_UC) return 0;
  return IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_READ;
}

inline u64 send_ops_flags_of(u32 opcodes) {
  constexpr u32 kAtomicWrite = 1U << libibverbs::kWrAtomicWrite;
  return (opcodes & ~kAtomicWrite) |
         (opcodes & kAtomicWrite ? libibverbs::kQpExWithAtomicWrite : 0);
}

}  // namespace hnsx::provider
