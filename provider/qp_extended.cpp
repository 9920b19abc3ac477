// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "qp_extended.hpp"

#include <cstring>

#include "error.hpp"
#include "qp.hpp"

namespace hnsx::provider {
namespace {

u64 supported_operations(const Context& context, ibv_qp_type type) {
  u64 operations = IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_IMM;
  if (type == IBV_QPT_UD) return operations;
  operations |= IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM |
                IBV_QP_EX_WITH_RDMA_READ | IBV_QP_EX_WITH_SEND_WITH_INV;
  if (context.has(HNSX_FEATURE_ATOMICS))
    operations |= IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP | IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD;
  if (context.has(HNSX_FEATURE_LOCAL_INV)) operations |= IBV_QP_EX_WITH_LOCAL_INV;
  return operations;
}

}  // namespace

ibv_qp* create_extended_qp(ibv_context* context, ibv_qp_init_attr_ex& attributes,
                           std::optional<bool> dca) noexcept {
  constexpr u32 kKnown =
      IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_CREATE_FLAGS | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
  const u32 mask = attributes.comp_mask;
  const bool batches = mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
  if ((mask & ~kKnown) || ((mask & IBV_QP_INIT_ATTR_CREATE_FLAGS) && attributes.create_flags) ||
      (batches && (attributes.send_ops_flags &
                   ~supported_operations(context_of(context), attributes.qp_type))))
    return refuse(EOPNOTSUPP);
  if (!(mask & IBV_QP_INIT_ATTR_PD) || !attributes.pd || attributes.pd->context != context)
    return refuse(EINVAL);

  // The extended structure begins as the plain one does.
  ibv_qp_init_attr plain;
  std::memcpy(&plain, &attributes, sizeof(plain));
  ibv_qp* qp = create<Qp>(attributes.pd, plain, Qp::Options{dca, batches});
  attributes.cap = plain.cap;
  return qp;
}

}  // namespace hnsx::provider
