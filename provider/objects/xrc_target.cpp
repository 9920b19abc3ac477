// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "objects/xrc_target.hpp"

#include "objects/qp_commands.hpp"
#include "objects/xrcd.hpp"

namespace hnsx::provider {

namespace {

ibv_qp blank(ibv_context* context, void* owner) {
  return {.context = context,
          .qp_context = owner,
          .state = IBV_QPS_RESET,
          .qp_type = IBV_QPT_XRC_RECV,
          .mutex = PTHREAD_MUTEX_INITIALIZER,
          .cond = PTHREAD_COND_INITIALIZER};
}

}  // namespace

XrcTarget::XrcTarget(ibv_context* verbs, ibv_xrcd* domain, void* owner)
    : libibverbs::VerbsQp{blank(verbs, owner)} {
  ib_uverbs_qp_cap sizes{};
  Method method = creation_of(*this, sizes);
  method.add_handle(UVERBS_ATTR_CREATE_QP_XRCD_HANDLE, Xrcd::handle_of(context, domain));
  check(context_of(context).uverbs().invoke(method));
  handle = method.new_handle();
}

XrcTarget::XrcTarget(ibv_context* verbs, const ibv_qp_open_attr& attributes)
    : libibverbs::VerbsQp{blank(verbs, attributes.comp_mask & IBV_QP_OPEN_ATTR_CONTEXT
                                           ? attributes.qp_context
                                           : nullptr)} {
  constexpr u32 kNeeded = IBV_QP_OPEN_ATTR_NUM | IBV_QP_OPEN_ATTR_XRCD | IBV_QP_OPEN_ATTR_TYPE;
  if (attributes.comp_mask >= IBV_QP_OPEN_ATTR_RESERVED) fail(EOPNOTSUPP);
  if ((attributes.comp_mask & kNeeded) != kNeeded || attributes.qp_type != IBV_QPT_XRC_RECV)
    fail(EINVAL);

  const ib_uverbs_open_qp request{.user_handle = address_of(static_cast<ibv_qp*>(this)),
                                  .pd_handle = Xrcd::handle_of(context, attributes.xrcd),
                                  .qpn = attributes.qp_num,
                                  .qp_type = IBV_QPT_XRC_RECV};
  ib_uverbs_create_qp_resp answer{};
  check(context_of(context).uverbs().call(IB_USER_VERBS_CMD_OPEN_QP, &request, &answer));
  handle = answer.qp_handle;
  qp_num = answer.qpn;
  state = IBV_QPS_UNKNOWN;
}

int XrcTarget::destroy() {
  u32 events = 0;
  if (const int error = destroy_in_kernel(*this, events)) return error;
  await_acknowledgements(*this, events_completed, events);
  return 0;
}

int XrcTarget::modify(const ibv_qp_attr& attributes, int mask) {
  return modify_in_kernel(*this, attributes, mask);
}

int XrcTarget::query(ibv_qp_attr& attributes, int mask, ibv_qp_init_attr& creation) {
  creation = {.qp_context = qp_context, .qp_type = qp_type};
  return query_in_kernel(*this, attributes, mask);
}

}  // namespace hnsx::provider
