// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "objects/qp_commands.hpp"

#include <cstring>

namespace hnsx::provider {
namespace {

ib_uverbs_qp_dest to_kernel(const ibv_ah_attr& path) {
  ib_uverbs_qp_dest dest{.flow_label = path.grh.flow_label,
                         .dlid = path.dlid,
                         .sgid_index = path.grh.sgid_index,
                         .hop_limit = path.grh.hop_limit,
                         .traffic_class = path.grh.traffic_class,
                         .sl = path.sl,
                         .src_path_bits = path.src_path_bits,
                         .static_rate = path.static_rate,
                         .is_global = path.is_global,
                         .port_num = path.port_num};
  std::memcpy(dest.dgid, path.grh.dgid.raw, sizeof(dest.dgid));
  return dest;
}

ibv_ah_attr from_kernel(const ib_uverbs_qp_dest& dest) {
  ibv_ah_attr path{.grh = {.flow_label = dest.flow_label,
                           .sgid_index = dest.sgid_index,
                           .hop_limit = dest.hop_limit,
                           .traffic_class = dest.traffic_class},
                   .dlid = dest.dlid,
                   .sl = dest.sl,
                   .src_path_bits = dest.src_path_bits,
                   .static_rate = dest.static_rate,
                   .is_global = dest.is_global,
                   .port_num = dest.port_num};
  std::memcpy(path.grh.dgid.raw, dest.dgid, sizeof(dest.dgid));
  return path;
}

void to_kernel(const ibv_qp_attr& from, u32 mask, ib_uverbs_modify_qp& to) {
  to.attr_mask = mask;
  if (mask & IBV_QP_STATE) to.qp_state = from.qp_state;
  if (mask & IBV_QP_CUR_STATE) to.cur_qp_state = from.cur_qp_state;
  if (mask & IBV_QP_EN_SQD_ASYNC_NOTIFY) to.en_sqd_async_notify = from.en_sqd_async_notify;
  if (mask & IBV_QP_ACCESS_FLAGS) to.qp_access_flags = from.qp_access_flags;
  if (mask & IBV_QP_PKEY_INDEX) to.pkey_index = from.pkey_index;
  if (mask & IBV_QP_PORT) to.port_num = from.port_num;
  if (mask & IBV_QP_QKEY) to.qkey = from.qkey;
  if (mask & IBV_QP_PATH_MTU) to.path_mtu = from.path_mtu;
  if (mask & IBV_QP_TIMEOUT) to.timeout = from.timeout;
  if (mask & IBV_QP_RETRY_CNT) to.retry_cnt = from.retry_cnt;
  if (mask & IBV_QP_RNR_RETRY) to.rnr_retry = from.rnr_retry;
  if (mask & IBV_QP_RQ_PSN) to.rq_psn = from.rq_psn;
  if (mask & IBV_QP_MAX_QP_RD_ATOMIC) to.max_rd_atomic = from.max_rd_atomic;
  if (mask & IBV_QP_MIN_RNR_TIMER) to.min_rnr_timer = from.min_rnr_timer;
  if (mask & IBV_QP_SQ_PSN) to.sq_psn = from.sq_psn;
  if (mask & IBV_QP_MAX_DEST_RD_ATOMIC) to.max_dest_rd_atomic = from.max_dest_rd_atomic;
  if (mask & IBV_QP_PATH_MIG_STATE) to.path_mig_state = from.path_mig_state;
  if (mask & IBV_QP_DEST_QPN) to.dest_qp_num = from.dest_qp_num;
  if (mask & IBV_QP_AV) to.dest = to_kernel(from.ah_attr);
  if (mask & IBV_QP_ALT_PATH) {
    to.alt_dest = to_kernel(from.alt_ah_attr);
    to.alt_pkey_index = from.alt_pkey_index;
    to.alt_port_num = from.alt_port_num;
    to.alt_timeout = from.alt_timeout;
  }
}

ibv_qp_attr from_kernel(const ib_uverbs_query_qp_resp& from) {
  ibv_qp_attr to{};
  to.qp_state = static_cast<ibv_qp_state>(from.qp_state);
  to.cur_qp_state = static_cast<ibv_qp_state>(from.cur_qp_state);
  to.path_mtu = static_cast<ibv_mtu>(from.path_mtu);
  to.path_mig_state = static_cast<ibv_mig_state>(from.path_mig_state);
  to.ah_attr = from_kernel(from.dest);
  to.qkey = from.qkey;
  to.rq_psn = from.rq_psn;
  to.sq_psn = from.sq_psn;
  to.dest_qp_num = from.dest_qp_num;
  to.qp_access_flags = from.qp_access_flags;
  to.pkey_index = from.pkey_index;
  to.max_rd_atomic = from.max_rd_atomic;
  to.max_dest_rd_atomic = from.max_dest_rd_atomic;
  to.min_rnr_timer = from.min_rnr_timer;
  to.port_num = from.port_num;
  to.timeout = from.timeout;
  to.retry_cnt = from.retry_cnt;
  to.rnr_retry = from.rnr_retry;
  to.sq_draining = from.sq_draining;
  return to;
}

template <class Request>
int change_group(u32 command, const ibv_qp& qp, const ibv_gid& gid, u16 lid) {
  Request request{.qp_handle = qp.handle, .mlid = lid};
  std::memcpy(request.gid, gid.raw, sizeof(request.gid));
  return context_of(qp.context).uverbs().call(command, &request);
}

}  // namespace

Method creation_of(ibv_qp& qp, ib_uverbs_qp_cap& sizes) {
  return Method(UVERBS_OBJECT_QP, UVERBS_METHOD_QP_CREATE)
      .add_handle(UVERBS_ATTR_CREATE_QP_HANDLE, 0)
      .add_u64(UVERBS_ATTR_CREATE_QP_USER_HANDLE, address_of(&qp))
      .add_u64(UVERBS_ATTR_CREATE_QP_TYPE, qp.qp_type)
      .add(UVERBS_ATTR_CREATE_QP_CAP, Input(&sizes))
      .add_descriptor(UVERBS_ATTR_CREATE_QP_EVENT_FD, qp.context->async_fd)
      .add(UVERBS_ATTR_CREATE_QP_RESP_CAP, Output(&sizes))
      .add(UVERBS_ATTR_CREATE_QP_RESP_QP_NUM, Output(&qp.qp_num));
}

int modify_in_kernel(const ibv_qp& qp, const ibv_qp_attr& attributes, int mask, u8* service_level) {
  ib_uverbs_modify_qp request{.qp_handle = qp.handle};
  to_kernel(attributes, mask, request);
  const Uverbs& uverbs = context_of(qp.context).uverbs();
  if (!service_level || !(mask & IBV_QP_AV))
    return uverbs.call(IB_USER_VERBS_CMD_MODIFY_QP, &request);
  hnsx_ib_modify_qp_resp answer{.priority = *service_level};
  const int error = uverbs.call(IB_USER_VERBS_CMD_MODIFY_QP, &request, {}, {}, &answer);
  *service_level = answer.priority;
  return error;
}

int query_in_kernel(const ibv_qp& qp, ibv_qp_attr& attributes, int mask) {
  const ib_uverbs_query_qp request{.qp_handle = qp.handle, .attr_mask = static_cast<u32>(mask)};
  ib_uverbs_query_qp_resp answer{};
  const int error =
      context_of(qp.context).uverbs().call(IB_USER_VERBS_CMD_QUERY_QP, &request, &answer);
  if (!error) attributes = from_kernel(answer);
  return error;
}

int destroy_in_kernel(const ibv_qp& qp, u32& events) {
  const ib_uverbs_destroy_qp request{.qp_handle = qp.handle};
  ib_uverbs_destroy_qp_resp answer{};
  const int error =
      context_of(qp.context).uverbs().destroy(IB_USER_VERBS_CMD_DESTROY_QP, &request, &answer);
  events = answer.events_reported;
  return error;
}

int attach_to_group(const ibv_qp& qp, const ibv_gid& gid, u16 lid) {
  return change_group<ib_uverbs_attach_mcast>(IB_USER_VERBS_CMD_ATTACH_MCAST, qp, gid, lid);
}

int detach_from_group(const ibv_qp& qp, const ibv_gid& gid, u16 lid) {
  return change_group<ib_uverbs_detach_mcast>(IB_USER_VERBS_CMD_DETACH_MCAST, qp, gid, lid);
}

}  // namespace hnsx::provider
