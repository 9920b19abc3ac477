// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/datapath/device_state.hpp"

#include "engine/datapath/qp.hpp"
#include "hw/reason_text.hpp"
#include "os/cpu.h"

namespace hnsx::engine {

using hw::Counter;
using hw::Reason;

namespace {

constinit std::atomic<u32> next_seniority{~0U};

Reason reason_of(hnsx_icmp_kind kind) {
  // clang-format off
  switch (kind) {
    case HNSX_ICMP_PORT_CLOSED: return Reason::PeerNotListening;
    case HNSX_ICMP_PROHIBITED:  return Reason::RemoteFirewall;
    case HNSX_ICMP_TOO_BIG:     return Reason::HopTooNarrow;
    case HNSX_ICMP_HOP_LIMIT:   return Reason::HopLimitExceeded;
    case HNSX_ICMP_UNREACHABLE: break;
  }
  // clang-format on
  return Reason::PeerUnreachable;
}

}  // namespace

bool DeviceState::start() {
  return counters && waiting_frames.create(hnsx_cpu_count()) && sockets.start() &&
         scheduler.start();
}

void DeviceState::set_home(u64 netns) {
  home_ = netns;
  seniority_ = next_seniority--;
}

// Devices share an address if they lie under one netdev. A packet then goes to the one that has its
// QP. Each has a QP1, and rdma_cm takes the first device that it was offered in a namespace.
[[gnu::flatten, gnu::noinline]] u64 DeviceState::claim(const hnsx_arrival& arrival,
                                                       const hnsx_ingress& ingress) {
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

[[gnu::flatten, gnu::noinline]] void DeviceState::receive(Arrival arrival,
                                                          const hnsx_ingress& ingress) {
  const Frame frame = frame_of(*arrival);
  const std::optional<Path> path = parse_outer(frame.outer);
  const std::optional<Label> label = label_of(frame.inner);
  if (!path || !label) return drop(*arrival, Counter::RxMalformed);
  if (is_multicast(path->destination)) return receive_for_group(*arrival, ingress);

  const OwnAddress* address = gids.find(path->destination, ingress);
  const u64 netns = ingress.location.netns;
  if (address == nullptr)
    return drop(*arrival, Counter::RxNoAddress, Reason::UnknownAddress, netns);
  QueuePair* qp = qps.load(label->dest_qpn);
  if (qp == nullptr) return drop(*arrival, Counter::RxNoQp, Reason::NoSuchQp, netns);
  arrival->vlan = address->vlan_for(ingress.vlan);
  arrival->gid_index = address->index;
  const bool mid_message = !label->last && (!label->first || arrival->following > 1);
  // An ACK is better for waiting, since it may cover more. A reply is not.
  std::optional<Scheduler::InlinePass> pass;
  if (label->asks_for_reply) pass.emplace(scheduler);
  qp->receive(std::move(arrival), mid_message);
}

bool DeviceState::check(hnsx_arrival& arrival, Counters& set, const Icrc& icrc, Packet& packet) {
  const std::span<u8> inner = frame_of(arrival).inner;
  if (!parse_inner(inner, packet)) [[unlikely]] {
    note_drop(arrival, set, Counter::RxMalformed, Reason::None, 0);
    return false;
  }
  if (!icrc.matches(inner)) [[unlikely]] {
    const OwnAddress* const to = arrival.to_group ? nullptr : gids.at(arrival.gid_index);
    note_drop(arrival, set, Counter::RxIcrcErrors, Reason::BadIcrc, to ? to->location().netns : 0);
    return false;
  }
  const Header& header = packet.header;
  HNSX_TRACE(rx, set.device(), header.dest_qpn, packet.path.source.data(),
             name_of(header.operation), header.dest_qpn, header.psn, header.length,
             header.syndrome);
  return true;
}

[[gnu::cold, gnu::noinline]] void DeviceState::drop(hnsx_arrival& arrival, Counter cause,
                                                    Reason reason, u64 netns) {
  do {
    counters.count(Counter::RxPackets);
    counters.count(Counter::RxBytes, arrival.outer_length + arrival.inner_length);
    note_drop(arrival, counters, cause, reason, netns);
  } while (hnsx_arrival_advance(&arrival));
}

[[gnu::cold, gnu::noinline]] void DeviceState::note_drop(hnsx_arrival& arrival, Counters& set,
                                                         Counter cause, Reason reason, u64 netns) {
  const Frame frame = frame_of(arrival);
  const Gid peer = parse_outer(frame.outer).value_or(Path{}).source;
  const u32 qpn = label_of(frame.inner).value_or(Label{}).dest_qpn;
  set.count(cause);
  mark_dropped(arrival, cause);
  HNSX_TRACE(drop, set.device(), qpn, peer.data(), name_of(cause), 1);
  if (reason != Reason::None) failures.add_recurring({reason, qpn, 0, peer, netns});
}

void DeviceState::count_drop(Counter cause, u32 packets) {
  counters.count(cause, packets);
  HNSX_TRACE(drop, counters.device(), 0, Gid{}.data(), name_of(cause), packets);
}

void DeviceState::on_icmp_error(const hnsx_icmp_error& error) {
  const Gid peer = gid_at(error.destination);
  const IcmpEvidence evidence{reason_of(error.kind), label_of(error.bth).value_or(Label{}).dest_qpn,
                              error.mtu, hnsx_now()};
  if (!destinations.on_icmp_error(peer, error.netns, evidence)) return;
  counters.count(Counter::RxIcmpErrors);
  HNSX_TRACE(icmp, counters.device(), peer.data(), evidence.dest_qpn, name_of(evidence.reason),
             error.kind == HNSX_ICMP_TOO_BIG ? error.mtu : 0);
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
  counters.count(Counter::RxMulticast);
  admit(arrival, counters,
        [&](const Packet& packet) { deliver_to_group(arrival, packet, ingress); });
}

void DeviceState::deliver_to_group(hnsx_arrival& arrival, const Packet& packet,
                                   const hnsx_ingress& ingress) {
  constexpr u32 kMulticastQpn = 0xffffff;
  if (packet.header.dest_qpn != kMulticastQpn)
    return note_drop(arrival, counters, Counter::RxNoQp, Reason::None, 0);

  arrival.vlan = ingress.vlan == HNSX_OTHER_LINK ? u16{hw::kNoVlan} : ingress.vlan;
  arrival.to_group = true;
  GroupTable::Members room;
  bool delivered = false;
  for (const u32 qpn : groups.members_of(packet.path.destination, room)) {
    QueuePair* qp = qps.load(qpn);
    if (qp == nullptr || !(qp->netns ? qp->netns == ingress.location.netns : ingress.in_port_netns))
      continue;
    qp->receive_for_group(arrival, packet);
    delivered = true;
  }
  arrival.to_group = delivered;
  if (!delivered) note_drop(arrival, counters, Counter::RxNoQp, Reason::None, 0);
}

}  // namespace hnsx::engine
