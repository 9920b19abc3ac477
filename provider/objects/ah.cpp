// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "objects/ah.hpp"

#include <cstring>

#include "common/error.hpp"
#include "objects/context.hpp"

namespace hnsx::provider {
namespace {

ib_uverbs_ah_attr to_kernel(const ibv_ah_attr& path) {
  ib_uverbs_ah_attr attr{.grh = {.flow_label = path.grh.flow_label,
                                 .sgid_index = path.grh.sgid_index,
                                 .hop_limit = path.grh.hop_limit,
                                 .traffic_class = path.grh.traffic_class},
                         .dlid = path.dlid,
                         .sl = path.sl,
                         .src_path_bits = path.src_path_bits,
                         .static_rate = path.static_rate,
                         .is_global = path.is_global,
                         .port_num = path.port_num};
  std::memcpy(attr.grh.dgid, path.grh.dgid.raw, sizeof(attr.grh.dgid));
  return attr;
}

}  // namespace

Ah::Ah(ibv_pd* domain, const ibv_ah_attr& path) : ibv_ah{.context = domain->context} {
  const ib_uverbs_create_ah request{.user_handle = address_of(static_cast<ibv_ah*>(this)),
                                    .pd_handle = domain->handle,
                                    .attr = to_kernel(path)};
  ib_uverbs_create_ah_resp answer{};
  hnsx_ib_create_ah_resp driver_answer{};
  check(context_of(context).uverbs().call(IB_USER_VERBS_CMD_CREATE_AH, &request, &answer, {},
                                          &driver_answer));
  handle = answer.ah_handle;
  address_ = {.dgid = std::to_array(path.grh.dgid.raw),
              .dmac = std::to_array(driver_answer.dmac),
              .udp_source_port = queue::udp_source_port_for(path.grh.flow_label),
              .flow_label = path.grh.flow_label,
              .sgid_index = path.grh.sgid_index,
              .hop_limit = path.grh.hop_limit,
              .traffic_class = path.grh.traffic_class,
              .service_level = driver_answer.priority};
}

int Ah::destroy() {
  const ib_uverbs_destroy_ah request{.ah_handle = handle};
  return context_of(context).uverbs().destroy(IB_USER_VERBS_CMD_DESTROY_AH, &request);
}

}  // namespace hnsx::provider
