// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/device/fabric.hpp"

#include "engine/device/qp.hpp"

namespace hnsx::engine {

using hw::Counter;

void Fabric::receive(std::span<u8> frame, u16 vlan) {
  counters.count(Counter::RxPackets);
  const std::optional<Packet> packet = parse_frame(frame);
  if (!packet) return counters.count(Counter::RxMalformed);
  if (is_multicast(packet->path.destination)) return receive_for_group(frame, *packet, vlan);

  const OwnAddress* address = gids.find(packet->path.destination, vlan);
  Qp* qp = qps.load(packet->header.dest_qpn);
  if (address == nullptr || address->vlan_for(vlan) != vlan || qp == nullptr)
    return counters.count(Counter::RxNoQp);
  if (!icrc_matches(frame)) return counters.count(Counter::RxIcrcErrors);
  qp->receive(*packet, vlan);
}

// Not inlined, so that other packets do not carry its list on the stack.
[[gnu::noinline]] void Fabric::receive_for_group(std::span<const u8> frame, const Packet& packet,
                                                 u16 vlan) {
  constexpr u32 kMulticastQpn = 0xffffff;
  GroupTable::Members room;
  const std::span<const u32> members = groups.members_of(packet.path.destination, room);
  if (members.empty() || packet.header.dest_qpn != kMulticastQpn)
    return counters.count(Counter::RxNoQp);
  if (!icrc_matches(frame)) return counters.count(Counter::RxIcrcErrors);

  for (const u32 qpn : members)
    if (Qp* qp = qps.load(qpn)) qp->receive(packet, vlan);
}

}  // namespace hnsx::engine
