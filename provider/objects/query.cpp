// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "objects/query.hpp"

#include <cstdio>

namespace hnsx::provider {
namespace {

// Left at zero: end-to-end contexts, raw QPs and FMRs, which no RoCE device has.
void copy(const ib_uverbs_query_device_resp& from, ibv_device_attr& to) {
  std::snprintf(to.fw_ver, sizeof(to.fw_ver), "%llu.%llu.%llu", from.fw_ver >> 32,
                from.fw_ver >> 16 & 0xffff, from.fw_ver & 0xffff);
  to.node_guid = from.node_guid;
  to.sys_image_guid = from.sys_image_guid;
  to.max_mr_size = from.max_mr_size;
  to.page_size_cap = from.page_size_cap;
  to.vendor_id = from.vendor_id;
  to.vendor_part_id = from.vendor_part_id;
  to.hw_ver = from.hw_ver;
  to.device_cap_flags = from.device_cap_flags;
  to.max_pkeys = from.max_pkeys;
  to.local_ca_ack_delay = from.local_ca_ack_delay;
  to.phys_port_cnt = from.phys_port_cnt;
  to.atomic_cap = static_cast<ibv_atomic_cap>(from.atomic_cap);
  to.max_qp = static_cast<int>(from.max_qp);
  to.max_qp_wr = static_cast<int>(from.max_qp_wr);
  to.max_sge = static_cast<int>(from.max_sge);
  to.max_sge_rd = static_cast<int>(from.max_sge_rd);
  to.max_cq = static_cast<int>(from.max_cq);
  to.max_cqe = static_cast<int>(from.max_cqe);
  to.max_mr = static_cast<int>(from.max_mr);
  to.max_pd = static_cast<int>(from.max_pd);
  to.max_qp_rd_atom = static_cast<int>(from.max_qp_rd_atom);
  to.max_res_rd_atom = static_cast<int>(from.max_res_rd_atom);
  to.max_qp_init_rd_atom = static_cast<int>(from.max_qp_init_rd_atom);
  to.max_mw = static_cast<int>(from.max_mw);
  to.max_mcast_grp = static_cast<int>(from.max_mcast_grp);
  to.max_mcast_qp_attach = static_cast<int>(from.max_mcast_qp_attach);
  to.max_total_mcast_qp_attach = static_cast<int>(from.max_total_mcast_qp_attach);
  to.max_ah = static_cast<int>(from.max_ah);
  to.max_srq = static_cast<int>(from.max_srq);
  to.max_srq_wr = static_cast<int>(from.max_srq_wr);
  to.max_srq_sge = static_cast<int>(from.max_srq_sge);
}

void copy(const ib_uverbs_query_port_resp& from, ibv_port_attr& to) {
  to.state = static_cast<ibv_port_state>(from.state);
  to.max_mtu = static_cast<ibv_mtu>(from.max_mtu);
  to.active_mtu = static_cast<ibv_mtu>(from.active_mtu);
  to.gid_tbl_len = static_cast<int>(from.gid_tbl_len);
  to.port_cap_flags = from.port_cap_flags;
  to.max_msg_sz = from.max_msg_sz;
  to.bad_pkey_cntr = from.bad_pkey_cntr;
  to.qkey_viol_cntr = from.qkey_viol_cntr;
  to.pkey_tbl_len = from.pkey_tbl_len;
  to.lid = from.lid;
  to.sm_lid = from.sm_lid;
  to.lmc = from.lmc;
  to.max_vl_num = from.max_vl_num;
  to.sm_sl = from.sm_sl;
  to.subnet_timeout = from.subnet_timeout;
  to.init_type_reply = from.init_type_reply;
  to.active_width = from.active_width;
  to.active_speed = from.active_speed;
  to.phys_state = from.phys_state;
  to.link_layer = from.link_layer;
  to.flags = from.flags;
}

int ask_about_device(const Uverbs& uverbs, ib_uverbs_ex_query_device_resp& answer,
                     Output driver_answer) {
  constexpr u32 kCommand = IB_USER_VERBS_CMD_FLAG_EXTENDED | IB_USER_VERBS_EX_CMD_QUERY_DEVICE;
  const ib_uverbs_ex_query_device request{};
  return uverbs.call(kCommand, &request, &answer, {}, driver_answer);
}

}  // namespace

int query_device(const Uverbs& uverbs, ibv_device_attr_ex& attributes) {
  ib_uverbs_ex_query_device_resp answer{};
  if (const int error = ask_about_device(uverbs, answer, {})) return error;

  attributes = {};
  copy(answer.base, attributes.orig_attr);
  const auto& paging = answer.odp_caps.per_transport_caps;
  attributes.odp_caps = {answer.odp_caps.general_caps,
                         {paging.rc_odp_caps, paging.uc_odp_caps, paging.ud_odp_caps}};
  attributes.xrc_odp_caps = answer.xrc_odp_caps;
  attributes.completion_timestamp_mask = answer.timestamp_mask;
  attributes.hca_core_clock = answer.hca_core_clock;
  attributes.cq_mod_caps = {answer.cq_moderation_caps.max_cq_moderation_count,
                            answer.cq_moderation_caps.max_cq_moderation_period};
  attributes.device_cap_flags_ex = answer.device_cap_flags_ex;
  attributes.phys_port_cnt_ex = answer.base.phys_port_cnt;
  return 0;
}

int query_readings(const Uverbs& uverbs, hnsx_ib_query_device_resp& readings) {
  ib_uverbs_ex_query_device_resp answer{};
  return ask_about_device(uverbs, answer, &readings);
}

int query_port(const Uverbs& uverbs, u8 port, ibv_port_attr& attributes) {
  const ib_uverbs_query_port request{.port_num = port};
  ib_uverbs_query_port_resp answer{};
  if (const int error = uverbs.call(IB_USER_VERBS_CMD_QUERY_PORT, &request, &answer)) return error;
  copy(answer, attributes);
  return 0;
}

}  // namespace hnsx::provider
