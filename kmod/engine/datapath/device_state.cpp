// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/datapath/device_state.hpp"

#include "engine/datapath/qp.hpp"
#include "os/cpu.h"

namespace hnsx::engine {

using hw::Counter;

void DeviceState::receive(Arrival arrival) {
  counters.count(Counter::RxPackets);
  const std::optional<Label> label = label_of(frame_of(*arrival).inner);
  if (QueuePair* qp = label ? qps.load(label->dest_qpn) : nullptr)
    qp->receive(std::move(arrival), label->mid_message);
  else
    receive_without_qp(*arrival);
}

std::optional<Packet> DeviceState::admit(const hnsx_arrival& arrival) {
  const Frame frame = frame_of(arrival);
  std::optional<Packet> packet = parse_frame(frame);
  const OwnAddress* address = packet ? gids.find(packet->path.destination, arrival.vlan) : nullptr;
  const bool ours = address && address->vlan_for(arrival.vlan) == arrival.vlan;
  if (!ours || !icrc_matches(frame)) {
    counters.count(ours ? Counter::RxIcrcErrors : packet ? Counter::RxNoQp : Counter::RxMalformed);
    packet.reset();
  }
  return packet;
}

void DeviceState::release_routes() {
  for (u32 qpn = 0;; qpn++) {
    hnsx_cpu_offer();
    const os::BhGuard bh;
    QueuePair* const qp = qps.find_from(qpn);
    if (qp == nullptr) return;
    qp->release_route();
  }
}

// It may be for a group. Not inlined, so that other packets do not carry the list on the stack.
[[gnu::noinline]] void DeviceState::receive_without_qp(const hnsx_arrival& arrival) {
  constexpr u32 kMulticastQpn = 0xffffff;
  const Frame frame = frame_of(arrival);
  const std::optional<Packet> packet = parse_frame(frame);
  if (!packet) return counters.count(Counter::RxMalformed);

  GroupTable::Members room;
  const std::span<const u32> members = groups.members_of(packet->path.destination, room);
  if (members.empty() || packet->header.dest_qpn != kMulticastQpn)
    return counters.count(Counter::RxNoQp);
  if (!icrc_matches(frame)) return counters.count(Counter::RxIcrcErrors);

  for (const u32 qpn : members)
    if (QueuePair* qp = qps.load(qpn)) qp->receive_unconnected(*packet, arrival.vlan);
}

}  // namespace hnsx::engine
