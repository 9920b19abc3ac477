// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A QP's receive path.
#include "engine/datapath/qp.hpp"
#include "engine/transport/datagram.hpp"
#include "engine/transport/psn.hpp"

namespace hnsx::engine {

using namespace hw;

namespace {

Cursor payload_of(const Packet& packet) { return Cursor(packet.payload); }

}  // namespace

bool QueuePair::expects(const Path& path) const {
  return !is_connected(endpoint_.service) ||
         (has_peer_.load(std::memory_order_acquire) && is_from_peer(path));
}

// A long message is checked and placed by another CPU while this one fetches the rest of it.
void QueuePair::receive(Arrival arrival, bool mid_message) {
  constexpr u32 kMostWaitingPerHelper = 128, kMostWaiting = 1024;
  if (!is_connected(endpoint_.service)) {
    const os::SpinGuard guard(lock_);
    device_.admit(*arrival, endpoint_.counters(),
                  [&](const Packet& packet) { receive_unconnected_locked(*arrival, packet); });
    return;
  }
  if (!mid_message && receive_at_once(arrival)) return;

  // If the others cannot keep up, doing their work slows this CPU down, and nothing is dropped.
  // The sender is asked to slow down too.
  const u32 most_waiting = std::min(kMostWaitingPerHelper * device_.scheduler.cpus(), kMostWaiting);
  arrival->cpu = hnsx_this_cpu();
  const Tally& waiting = device_.waiting_frames[arrival->cpu];
  arrival->overloaded = waiting.load(std::memory_order_relaxed) >= most_waiting;
  if (backlog_.push(std::move(arrival), device_.waiting_frames) > most_waiting) {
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
  if (is_next && receive_locked(*arrival)) ask_for_turn();
  hnsx_spin_unlock(&lock_);
  return is_next;
}

void QueuePair::receive_for_group(hnsx_arrival& arrival, const Packet& packet) {
  const os::SpinGuard guard(lock_);
  receive_unconnected_locked(arrival, packet);
}

[[gnu::noinline]] void QueuePair::receive_unconnected_locked(hnsx_arrival& arrival,
                                                             const Packet& packet) {
  lock_.assert_held();
  if (packet.header.operation == Operation::Cnp) return endpoint_.count(Counter::RxCnps);
  if (receive_unreliable_locked(arrival, packet)) ask_for_turn();
  if (packet.header.ecn == Ecn::Congested) [[unlikely]]
    note_marked_datagram_locked(packet, recipient_of(arrival));
}

bool QueuePair::deliver_locked(u32 sender, const Path& path, Recipient to, const Header& header,
                               Cursor& payload) {
  lock_.assert_held();
  if (dispatch_locked(path, to, header, payload)) owed_turn_ = true;
  if (!endpoint_.trouble.is_empty()) [[unlikely]]
    log_trouble_locked(path, header, nullptr);
  return !defers_copy_locked(sender, header);
}

void QueuePair::drain_backlog_locked(Budget& budget) {
  lock_.assert_held();
  while (!budget.spent() && !backlog_.empty()) {
    const Arrival arrival = backlog_.pop(device_.waiting_frames);
    budget.spend(packets_in(*arrival));
    receive_locked(*arrival);
  }
}

[[gnu::flatten, gnu::noinline]] bool QueuePair::receive_locked(hnsx_arrival& arrival) {
  lock_.assert_held();
  bool needs_turn = false;
  device_.admit(arrival, endpoint_.counters(), [&](const Packet& packet) {
    needs_turn |= receive_packet_locked(arrival, packet);
  });
  return needs_turn;
}

bool QueuePair::receive_packet_locked(hnsx_arrival& arrival, const Packet& packet) {
  lock_.assert_held();
  const Header& header = packet.header;
  const Recipient to = recipient_of(arrival);
  const bool from_peer = endpoint_.can_receive() && is_from_peer(packet.path) && listens_at(to);
  if (header.operation == Operation::Cnp) {
    if (from_peer) {
      endpoint_.count(Counter::RxCnps);
      slow_down_locked();
    } else {
      endpoint_.drop(Counter::RxWrongPeer);
      log_trouble_locked(packet.path, header, &arrival);
    }
    return false;
  }

  bool needs_turn = from_peer && endpoint_.service == Service::Uc
                        ? receive_unreliable_locked(arrival, packet)
                        : accept_locked(arrival, packet);
  if (!from_peer || !endpoint_.can_receive()) return needs_turn;
  if (header.ecn == Ecn::Congested || arrival.overloaded) [[unlikely]] {
    note_congestion_locked(header);
    needs_turn = true;
  }

  const bool is_response = header.is_response();
  if (endpoint_.service == Service::Uc) return needs_turn;
  const u32 due = is_response ? requester_.awaited_psn() : responder_.expected_psn();
  const s32 ahead = psn_distance(due, header.psn);
  if (header.operation != Operation::Ack && (ahead > 0 || (ahead == 0 && lacks_page_for(header))) &&
      (!is_response || requester_.awaits(header.psn))) [[unlikely]] {
    EarlyFrames& early = is_response ? early_responses_ : early_requests_;
    needs_turn |= early.empty();  // to start the clock
    if (Arrival copy{hnsx_arrival_clone(&arrival)})
      early.keep(std::move(copy), header.psn, due, device_.early_frames);
  }
  if (!early_requests_.empty() || !early_responses_.empty()) [[unlikely]]
    needs_turn |= receive_kept_locked();
  return needs_turn;
}

[[gnu::noinline]] bool QueuePair::receive_kept_locked() {
  lock_.assert_held();
  bool needs_turn = false;
  const auto receive_due = [&](EarlyFrames& early, u32 psn, PageWait::Part part) {
    if (early.empty() || endpoint_.paging.holds(part)) return false;
    Arrival kept = early.take(psn, device_.early_frames);
    if (!kept) return false;
    if (const std::optional<Packet> due = parse_frame(frame_of(*kept)))
      needs_turn |= accept_locked(*kept, *due);
    if (endpoint_.paging.holds(part)) early.keep(std::move(kept), psn, psn, device_.early_frames);
    return true;
  };
  while (receive_due(early_requests_, responder_.expected_psn(), PageWait::Requests)) {
  }
  while (receive_due(early_responses_, requester_.awaited_psn(), PageWait::Responses)) {
  }
  return needs_turn;
}

// The window for READs is at this end, so a mark on a response needs no CNP to take effect. A card
// that is the responder keeps a rate of its own, and gets one all the same.
[[gnu::noinline]] void QueuePair::note_congestion_locked(const Header& header) {
  lock_.assert_held();
  if (header.ecn == Ecn::Congested) endpoint_.count(Counter::RxEcnMarks);
  responder_.notify_congestion();
  if (header.is_response() && requester_.destination)
    requester_.destination->on_congestion_mark(hnsx_now());
}

// The QP keeps no route to a sender, so the CNP goes at once. Only one that knows the Q_Key gets
// it, and a group does not answer.
void QueuePair::note_marked_datagram_locked(const Packet& packet, Recipient to) {
  lock_.assert_held();
  constexpr u8 kHopLimit = 64;
  const auto& [path, header, payload] = packet;
  if (header.operation != Operation::Datagram || header.qkey != endpoint_.settings.qkey ||
      !endpoint_.can_receive())
    return;
  endpoint_.count(Counter::RxEcnMarks);
  if (!to.gid_index || !listens_at(to) || !responder_.may_send_cnp()) return;

  Egress back(*this);
  back.aim({path.destination, path.source, path.flow_label, path.source_port,
            static_cast<u8>(path.traffic_class & ~kEcnMask), kHopLimit});
  const Ends ends(device_.gids, *to.gid_index, to.vlan, path.source);
  NetworkWire wire(device_, back, ends, endpoint_, nullptr);
  responder_.send_cnp(wire, header.source_qpn);
  wire.finish();
  hnsx_flow_release(&back);
}

[[gnu::noinline]] void QueuePair::slow_down_locked() {
  lock_.assert_held();
  const u64 now = hnsx_now();
  if (requester_.destination) requester_.destination->on_cnp(now);
  paused_until_ = now + kPauseAfterCnpNs;
}

bool QueuePair::accept_locked(hnsx_arrival& arrival, const Packet& packet) {
  lock_.assert_held();
  Cursor payload = payload_of(packet);
  const Recipient to = recipient_of(arrival);
  const u32 mtu = is_connected(endpoint_.service) ? endpoint_.settings.mtu : bytes_of(Mtu::B4096);
  const bool needs_turn = packet.header.length <= mtu
                              ? dispatch_locked(packet.path, to, packet.header, payload)
                              : refuse_oversized_locked(packet, to);
  if (!endpoint_.trouble.is_empty()) [[unlikely]]
    log_trouble_locked(packet.path, packet.header, &arrival);
  return needs_turn;
}

// A request that is too long earns a NAK, and must not pass for a run of packets.
[[gnu::cold, gnu::noinline]] bool QueuePair::refuse_oversized_locked(const Packet& packet,
                                                                     Recipient to) {
  lock_.assert_held();
  if (drops_locked(packet.path, to, packet.header)) return false;
  endpoint_.drop(Counter::RxMalformed);
  if (packet.header.is_response()) endpoint_.evidence = Reason::PathMtusDiffer;
  if (packet.header.is_response() || packet.header.operation == Operation::Datagram) return false;
  Header refused = packet.header;
  refused.operation = Operation::Oversized;
  Cursor payload = payload_of(packet);
  return dispatch_locked(packet.path, to, refused, payload);
}

// Two namespaces, or two VRFs, may have the same address.
bool QueuePair::listens_at(Recipient to) const {
  lock_.assert_held();
  const bool connected = is_connected(endpoint_.service);
  if (!to.gid_index || (connected ? loopback_ || to.gid_index == gid_index_ : netns == 0))
    return true;
  const OwnAddress* address = device_.gids.at(*to.gid_index);
  if (address == nullptr) return false;
  if (!connected) return may_use(*address);
  const OwnAddress* own = device_.gids.at(gid_index_);
  return own && own->serves(address->location());
}

bool QueuePair::drops_locked(const Path& path, Recipient to, const Header& header) {
  lock_.assert_held();
  const bool ready = header.is_response() ? endpoint_.can_send()
                                          : endpoint_.can_receive() && endpoint_.takes_requests();
  if (header.service() != endpoint_.service)
    endpoint_.drop(Counter::RxNoQp, Reason::NoSuchQp);
  else if (!ready)
    endpoint_.drop(Counter::RxNotReady, Reason::QpNotReady);
  else if (header.operation != Operation::Datagram && !is_from_peer(path))
    endpoint_.drop(Counter::RxWrongPeer, Reason::WrongPeer);
  else if (!listens_at(to))
    endpoint_.drop(Counter::RxWrongNamespace, Reason::WrongNamespace);
  else
    return false;
  return true;
}

bool QueuePair::dispatch_locked(const Path& path, Recipient to, const Header& header,
                                Cursor& payload) {
  lock_.assert_held();
  if (drops_locked(path, to, header)) return false;

  // Nothing may overtake the packet that waits.
  if (lacks_page_for(header) && !is_reliable(endpoint_.service)) return false;

  bool needs_turn = false;
  if (header.operation == Operation::Datagram) {
    receive_datagram(endpoint_, path, to, header, payload);
  } else if (header.is_response()) {
    requester_.receive(header, payload);
    needs_turn = !endpoint_.sq.idle() || endpoint_.is_draining();
  } else {
    responder_.receive(header, payload);
    needs_turn = responder_.has_answers();
  }
  return needs_turn || endpoint_.lost_a_completion() || endpoint_.is_flushing() ||
         (endpoint_.paging.holds_any() && endpoint_.paging.retry_time() != 0);
}

}  // namespace hnsx::engine
