// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "objects/qp_extended.hpp"

#include <cstring>

#include "common/error.hpp"
#include "objects/opcodes.hpp"
#include "objects/xrc_target.hpp"

namespace hnsx::provider {
ibv_qp* create_extended_qp(ibv_context* context, ibv_qp_init_attr_ex& attributes,
                           Qp::Options options) noexcept {
  constexpr u32 kKnown = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_XRCD |
                         IBV_QP_INIT_ATTR_CREATE_FLAGS | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
  const u32 mask = attributes.comp_mask;
  const bool batches = mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
  const u64 send_ops = send_ops_flags_of(opcodes_for(context_of(context), attributes.qp_type),
                                         libibverbs::library().release);
  if ((mask & ~kKnown) || ((mask & IBV_QP_INIT_ATTR_CREATE_FLAGS) && attributes.create_flags) ||
      (batches && (attributes.send_ops_flags & ~send_ops)))
    return refuse(EOPNOTSUPP);

  if (attributes.qp_type == IBV_QPT_XRC_RECV) {
    if (options.dca.value_or(false) || options.congestion) return refuse(EOPNOTSUPP);
    attributes.cap = {};
    return create<XrcTarget>(context, mask & IBV_QP_INIT_ATTR_XRCD ? attributes.xrcd : nullptr,
                             attributes.qp_context);
  }
  if (!(mask & IBV_QP_INIT_ATTR_PD) || !is_from(context, attributes.pd)) return refuse(EINVAL);

  // The extended structure begins as the plain one does.
  ibv_qp_init_attr plain;
  std::memcpy(&plain, &attributes, sizeof(plain));
  options.batches = batches;
  ibv_qp* qp = create<Qp>(attributes.pd, plain, options);
  attributes.cap = plain.cap;
  return qp;
}

}  // namespace hnsx::provider
