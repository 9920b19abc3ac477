// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/datapath/device_state.hpp"

#include "engine/datapath/qp.hpp"
#include "os/cpu.h"

namespace hnsx::engine {

using hw::Counter;

namespace {

constinit std::atomic<u32> next_seniority{~0U};

}  // namespace

void DeviceState::set_home(u64 netns) {
  home_ = netns;
  seniority_ = next_seniority--;
}

// Devices share an address if they lie under one netdev. A packet then goes to the one that has its
// QP. Each has a QP1, and rdma_cm takes the first device that it was offered in a namespace.
u64 DeviceState::claim(const hnsx_arrival& arrival, const hnsx_ingress& ingress) {
  const Frame frame = frame_of(arrival);
  const std::optional<Path> path = parse_outer(frame.outer);
  if (!path || gids.find(path->destination, ingress) == nullptr) return 0;

  const std::optional<Label> label = label_of(frame.inner);
  const QueuePair* qp = label ? qps.load(label->dest_qpn) : nullptr;
  const u64 is_expected = qp && qp->expects(*path);
  const u64 is_at_home = home_.load(std::memory_order_relaxed) == ingress.location.netns;
  return (is_expected << 2 | is_at_home << 1 | 1) << 32 |
         seniority_.load(std::memory_order_relaxed);
}

void DeviceState::receive(Arrival arrival, const hnsx_ingress& ingress) {
  counters.count(Counter::RxPackets);
  const Frame frame = frame_of(*arrival);
  const std::optional<Path> path = parse_outer(frame.outer);
  const std::optional<Label> label = label_of(frame.inner);
  if (!path || !label) return counters.count(Counter::RxMalformed);
  if (is_multicast(path->destination)) return receive_for_group(*arrival, ingress);

  const OwnAddress* address = gids.find(path->destination, ingress);
  if (address == nullptr) return counters.count(Counter::RxNoAddress);
  QueuePair* qp = qps.load(label->dest_qpn);
  if (qp == nullptr) return counters.count(Counter::RxNoQp);
  arrival->vlan = address->vlan_for(ingress.vlan);
  arrival->gid_index = address->index;
  qp->receive(std::move(arrival), label->mid_message);
}

std::optional<Packet> DeviceState::admit(const hnsx_arrival& arrival) {
  const Frame frame = frame_of(arrival);
  std::optional<Packet> packet = parse_frame(frame);
  if (!packet || !icrc_matches(frame)) {
    counters.count(packet ? Counter::RxIcrcErrors : Counter::RxMalformed);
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

// Each namespace on a link gets its own copy, which is for the QPs that belong there. Not inlined,
// so that other packets do not carry the list on the stack.
[[gnu::noinline]] void DeviceState::receive_for_group(hnsx_arrival& arrival,
                                                      const hnsx_ingress& ingress) {
  constexpr u32 kMulticastQpn = 0xffffff;
  const std::optional<Packet> packet = admit(arrival);
  if (!packet) return;
  if (packet->header.dest_qpn != kMulticastQpn) return counters.count(Counter::RxNoQp);

  arrival.vlan = ingress.vlan == HNSX_OTHER_LINK ? u16{hw::kNoVlan} : ingress.vlan;
  arrival.to_group = true;
  GroupTable::Members room;
  bool delivered = false;
  for (const u32 qpn : groups.members_of(packet->path.destination, room)) {
    QueuePair* qp = qps.load(qpn);
    if (qp == nullptr || !(qp->netns ? qp->netns == ingress.location.netns : ingress.in_port_netns))
      continue;
    qp->receive_unconnected(arrival, *packet);
    delivered = true;
  }
  if (!delivered) counters.count(Counter::RxNoQp);
}

}  // namespace hnsx::engine
