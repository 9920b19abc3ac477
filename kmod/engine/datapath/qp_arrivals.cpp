// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A QP's receive path.
#include "engine/datapath/qp.hpp"
#include "engine/transport/datagram.hpp"

namespace hnsx::engine {

using namespace hw;

// A long message is checked and placed by another CPU while this one fetches the rest of it.
void QueuePair::receive(Arrival arrival, bool mid_message) {
  constexpr u32 kMostWaitingPerCpu = 128;
  if (!is_connected(endpoint_.service)) {
    if (const std::optional<Packet> packet = device_.admit(*arrival))
      receive_unconnected(*packet, arrival->vlan);
    return;
  }
  if (!mid_message && receive_at_once(arrival)) return;

  // If the others cannot keep up, doing their work slows this CPU down, and nothing is dropped.
  if (backlog_.push(std::move(arrival)) > kMostWaitingPerCpu * device_.scheduler.cpus()) {
    const os::SpinGuard guard(lock_);
    Budget budget(Scheduler::kTurn);
    drain_backlog_locked(budget);
  }
  if (mid_message) return device_.scheduler.schedule(*this, Place::NotHere);
  ask_for_turn();
}

// Unless frames are waiting, or a turn is under way, which may be long.
bool QueuePair::receive_at_once(Arrival& arrival) {
  if (!hnsx_spin_trylock(&lock_)) return false;
  const bool is_next = backlog_.empty();
  if (is_next && receive_locked(std::move(arrival))) ask_for_turn();
  hnsx_spin_unlock(&lock_);
  return is_next;
}

void QueuePair::receive_unconnected(const Packet& packet, u16 vlan) {
  const os::SpinGuard guard(lock_);
  if (accept_locked(packet, vlan)) ask_for_turn();
}

void QueuePair::deliver_locked(const Path& path, u16 vlan, const Header& header, Cursor& payload) {
  lock_.assert_held();
  if (dispatch_locked(path, vlan, header, payload)) ask_for_turn();
}

void QueuePair::drain_backlog_locked(Budget& budget) {
  lock_.assert_held();
  for (; !budget.spent() && !backlog_.empty(); budget.spend(1)) receive_locked(backlog_.pop());
}

bool QueuePair::receive_locked(Arrival arrival) {
  lock_.assert_held();
  const std::optional<Packet> packet = device_.admit(*arrival);
  if (!packet) return false;
  const Header& header = packet->header;
  const bool early = header.psn != responder_.expected_psn() && !header.is_response() &&
                     endpoint_.service != Service::Uc;
  bool needs_turn = accept_locked(*packet, arrival->vlan);

  if (early && endpoint_.can_receive() && is_from_peer(packet->path)) [[unlikely]] {
    needs_turn |= early_.empty();  // to start the clock
    early_.keep(std::move(arrival), header.psn, responder_.expected_psn());
  }
  while (!early_.empty()) {
    const Arrival kept = early_.take(responder_.expected_psn());
    if (!kept) break;
    if (const std::optional<Packet> due = parse_frame(frame_of(*kept)))
      needs_turn |= accept_locked(*due, kept->vlan);
  }
  return needs_turn;
}

bool QueuePair::accept_locked(const Packet& packet, u16 vlan) {
  lock_.assert_held();
  Cursor payload(packet.payload);
  const u32 mtu = is_connected(endpoint_.service) ? endpoint_.settings.mtu : bytes_of(Mtu::B4096);
  if (packet.header.length <= mtu)
    return dispatch_locked(packet.path, vlan, packet.header, payload);

  // A request that is too long earns a NAK, and must not pass for a run of packets.
  endpoint_.count(Counter::RxMalformed);
  if (packet.header.is_response() || packet.header.operation == Operation::Datagram) return false;
  Header refused = packet.header;
  refused.operation = Operation::Unsupported;
  return dispatch_locked(packet.path, vlan, refused, payload);
}

bool QueuePair::dispatch_locked(const Path& path, u16 vlan, const Header& header, Cursor& payload) {
  lock_.assert_held();
  const bool datagram = header.operation == Operation::Datagram;
  const bool ready = header.is_response() ? endpoint_.can_send()
                                          : endpoint_.can_receive() && endpoint_.takes_requests();
  if (!ready || header.service() != endpoint_.service || !(datagram || is_from_peer(path))) {
    endpoint_.count(Counter::RxNoQp);
    return false;
  }

  bool needs_turn = false;
  if (datagram) {
    receive_datagram(endpoint_, path, vlan, header, payload);
  } else if (header.is_response()) {
    requester_.receive(header, payload);
    needs_turn = !endpoint_.sq.idle();
  } else {
    responder_.receive(header, payload);
    needs_turn = responder_.has_answers();
  }
  return needs_turn || endpoint_.lost_a_completion() || endpoint_.is_flushing();
}

}  // namespace hnsx::engine
