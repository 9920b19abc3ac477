// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The path to a peer, as QP contexts and datagram WQEs take it.
#pragma once

#include "driver/api_types.h"
#include "hw/qpc.hpp"
#include "queue/address_vector.hpp"

namespace hnsx::driver {

constexpr bool is_valid(const hnsx_path& path) { return path.service_level < kServiceLevels; }

// The flow label of a path that has none. Both ends compute the same one, as ib_core does.
constexpr u32 flow_label_between(u32 qpn, u32 dest_qpn) {
  u64 product = u64{qpn} * dest_qpn;
  product ^= product >> 20;
  product ^= product >> 40;
  return product & hw::QPC_FL.max;
}

constexpr queue::AddressVector address_vector_of(const hnsx_path& path, u32 qpn, u32 dest_qpn) {
  const u32 flow = path.flow_label != 0 ? path.flow_label : flow_label_between(qpn, dest_qpn);
  return {
      .dgid = std::to_array(path.dgid),
      .dmac = std::to_array(path.dmac),
      .udp_source_port = path.roce_v1 ? u16{0} : queue::udp_source_port_for(flow),
      .flow_label = path.flow_label,
      .sgid_index = path.sgid_index,
      .hop_limit = path.hop_limit,
      .traffic_class = path.traffic_class,
      .service_level = path.service_level,
  };
}

}  // namespace hnsx::driver
