// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/device/fabric.hpp"

#include "engine/device/qp.hpp"

namespace hnsx::engine {

using hw::Counter;

void Fabric::receive(std::span<u8> frame, u16 vlan) {
  counters.count(Counter::RxPackets);
  const std::optional<Packet> packet = parse_frame(frame);
  if (!packet) return counters.count(Counter::RxMalformed);

  const OwnAddress* address = gids.find(packet->path.destination, vlan);
  Qp* qp = qps.load(packet->header.dest_qpn);
  if (address == nullptr || address->vlan_for(vlan) != vlan || qp == nullptr)
    return counters.count(Counter::RxNoQp);
  if (!icrc_matches(frame)) return counters.count(Counter::RxIcrcErrors);
  qp->receive(*packet, vlan);
}

}  // namespace hnsx::engine
