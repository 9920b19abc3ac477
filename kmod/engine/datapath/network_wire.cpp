// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/datapath/network_wire.hpp"

#include "hw/qpc.hpp"
#include "os/timer.h"

namespace hnsx::engine {

static_assert(HNSX_UNTAGGED == hw::kNoVlan);

namespace {

constexpr std::pair<hw::Counter, hw::Reason> cause_of(hnsx_tx_result failure) {
  switch (failure) {
    case HNSX_TX_NO_INTERFACE:
      return {hw::Counter::TxNoAddress, hw::Reason::NoAddress};
    case HNSX_TX_NO_ROUTE:
      return {hw::Counter::TxNoRoute, hw::Reason::NoRoute};
    case HNSX_TX_TOO_LONG:
      return {hw::Counter::TxTooLong, hw::Reason::RouteTooNarrow};
    case HNSX_TX_FILTERED:
      return {hw::Counter::TxFiltered, hw::Reason::LocalFirewall};
    default:
      return {hw::Counter::TxNoRoom, hw::Reason::HostQueueFull};
  }
}

}  // namespace

void Egress::aim(const Path& next) {
  if (next.source != path.source || next.destination != path.destination ||
      next.source_port != path.source_port || next.traffic_class != path.traffic_class)
    hnsx_flow_release(this);
  path = next;
  priority = next.service_level;
}

void Egress::leave_from(const OwnAddress& from, u16 on_vlan) {
  if (gid_index == from.index && vlan == on_vlan) return;
  hnsx_flow_release(this);
  gid_index = from.index;
  vlan = on_vlan;
}

// The device's own address is reached through no queue of the host's.
[[gnu::flatten]] bool NetworkWire::reserve() {
  if (ends_.to || ends_.from == nullptr) return true;
  const std::optional reservation = device_.sockets.reserve(
      egress_.client, reliable_, destination_ ? &destination_->host_queue : nullptr);
  if (!reservation) return false;
  sender_ = reservation->sender;
  if (reservation->congested) {
    congested_ = true;
    destination_->on_congestion_mark(hnsx_now());
  }
  return true;
}

// The window for READ responses is the peer's, so it hears of our queue as it would of a router's.
Ecn NetworkWire::ecn_for(const Header& header) const {
  return congested_ && header.is_response() && header.ecn == Ecn::Capable ? Ecn::Congested
                                                                          : header.ecn;
}

bool NetworkWire::has_drained() {
  flush();
  return device_.sockets.has_drained(egress_.client);
}

[[gnu::flatten]] bool NetworkWire::send(const Header& header, Cursor& payload) {
  sent_before_fault_ = 0;
  if (ends_.from == nullptr || is_ipv4(path_.source) != is_ipv4(path_.destination)) {
    const auto [cause, reason] = cause_of(ends_.from ? HNSX_TX_NO_ROUTE : HNSX_TX_NO_INTERFACE);
    count_failure(cause, reason, reliable_ ? cost_of(header.length) : 1);
    return true;
  }
  needs_order_ |= header.operation != Operation::Ack;
  bool taken = true;
  if (reliable_ && header.length > endpoint_.settings.mtu)
    send_run(header, payload);
  else
    taken = send_packet(header, payload);
  payload.release();
  return taken;
}

[[gnu::flatten, gnu::noinline]] void NetworkWire::send_run(const Header& run, Cursor& payload) {
  Header packet = run;
  packet.length = endpoint_.settings.mtu;
  packet.last = packet.solicited = packet.ack_request = false;
  packet.suffix = OpcodeSuffix::None;
  for (u32 sent = 0; sent < run.length; sent += packet.length) {
    if (run.length - sent <= packet.length) {
      packet.length = run.length - sent;
      packet.last = run.last;
      packet.solicited = run.solicited;
      packet.ack_request = run.ack_request;
      packet.suffix = run.suffix;
    }
    send_packet(packet, payload);
    if (payload.faulted()) [[unlikely]] {
      sent_before_fault_ = sent;
      return;
    }
    packet.first = false;
    packet.psn = (packet.psn + 1) & kPsnMask;
  }
}

// The payload stays pinned from packet to packet, but not while the network stack is called.
bool NetworkWire::send_packet(const Header& header, Cursor& payload) {
  const u32 size = inner_size(header);
  const bool unreliable = !reliable_ && header.operation != Operation::Cnp;
  std::span<u8> inner = room_in_batch(header, size);
  if (inner.empty()) {
    payload.release();
    inner = start_batch(header, size);
  }
  if (inner.empty()) {
    count_failure(hw::Counter::TxNoMemory, hw::Reason::None);
    payload.skip(header.length);
    return !unreliable || accept(HNSX_TX_NO_ROOM, size);
  }

  // The ICRC is taken of this copy, which cannot change as the source might.
  if (!payload.read(write_inner(inner, header))) {
    if (packets_ == 0) hnsx_frame_free(std::exchange(batch_, nullptr));
    return true;
  }
  if (packets_ != 0) icrc_.advance(size);
  icrc_.write(inner, header.rxe_icrc);
  if (packets_++ != 0) hnsx_gso_append(batch_, size);
  HNSX_TRACE(tx, endpoint_.counters().device(), endpoint_.qpn, path_.destination.data(),
             name_of(header.operation), header.dest_qpn, header.psn, header.length,
             header.syndrome);
  bytes_ += outer_.size() + size;
  load_.bytes += size;
  totals_.packets += header.length != 0;
  totals_.resent += header.length != 0 && header.resent;

  // Only a packet that can be sent again is batched, and only the first time: some paths lose all
  // batches.
  if (size == first_size_ && !header.resent && reliable_) return true;
  payload.release();
  const hnsx_tx_result result = flush();
  return !unreliable || accept(result, size);
}

// Nobody else will send an unreliable packet again, so it is kept while this host has no room.
[[gnu::noinline]] bool NetworkWire::accept(hnsx_tx_result result, u32 size) {
  // A filter that drops everything looks like a full queue, and must not stop the QP for ever.
  constexpr u8 kMostRefusals = 32;
  constexpr u64 kRetryDelayNs = 1'000'000;
  if (result == HNSX_TX_SENT) {
    egress_.refusals = 0;
    if (sender_ && sender_->socket != HNSX_NO_SOCKET) device_.sockets.count_sent(*sender_, size);
  }
  if (result != HNSX_TX_NO_ROOM || egress_.refusals == kMostRefusals) return true;
  if (device_.sockets.wait_after_drop(egress_.client)) return false;
  egress_.refusals++;
  retry_at_ = hnsx_now() + kRetryDelayNs;
  return false;
}

// GSO needs equal segments, except the last. A short packet that has more of its message after it
// therefore starts a new batch.
std::span<u8> NetworkWire::room_in_batch(const Header& header, u32 size) {
  if (batch_ == nullptr || size > first_size_ || (size < first_size_ && !header.last) ||
      header.resent || ecn_for(header) != ecn_)
    return {};
  if (limit_ == 0) limit_ = batch_limit();
  u8* const room = packets_ < limit_ ? hnsx_gso_room(batch_, size, header.length) : nullptr;
  return {room, room ? size : 0};
}

u32 NetworkWire::batch_limit() const {
  if (ends_.to || !destination_ || !destination_->allows_batches()) return 1;
  return hnsx_gso_limit(device_.port);
}

[[gnu::flatten, gnu::noinline]] std::span<u8> NetworkWire::start_batch(const Header& header,
                                                                       u32 size) {
  flush();
  const u32 outer = outer_size(path_);
  u8* bytes = nullptr;
  batch_ = hnsx_frame_alloc(outer, size, header.length, &bytes);
  if (batch_ == nullptr) return {};
  outer_ = {bytes, outer};
  first_size_ = size;
  ecn_ = ecn_for(header);
  Path marked = path_;
  marked.traffic_class |= static_cast<u8>(ecn_);
  write_outer(outer_, marked, size);
  icrc_ = Icrc(outer_, size);
  return {bytes + outer, size};
}

hnsx_tx_result NetworkWire::flush() { return batch_ ? send_batch() : HNSX_TX_SENT; }

[[gnu::flatten, gnu::noinline]] hnsx_tx_result NetworkWire::send_batch() {
  totals_.batches += packets_ > 1;
  totals_.batched += packets_ - 1;
  if (destination_ && destination_->host_queue.is_watching())
    load_.memory += hnsx_frame_memory(batch_);
  const hnsx_tx_result result = transmit(std::exchange(batch_, nullptr));
  const u32 packets = std::exchange(packets_, 0);
  const u32 bytes = std::exchange(bytes_, 0);
  if (result == HNSX_TX_SENT) {
    endpoint_.count(hw::Counter::TxPackets, packets);
    endpoint_.count(hw::Counter::TxBytes, bytes);
    if (!reliable_ && is_multicast(path_.destination))
      endpoint_.count(hw::Counter::TxMulticast, packets);
  } else {
    const auto [cause, reason] = cause_of(result);
    count_failure(cause, reason, packets);
  }
  return result;
}

// No completion will tell of a lost datagram or answer, so the log does. A full queue is mere
// congestion.
[[gnu::cold, gnu::noinline]] void NetworkWire::count_failure(hw::Counter cause, hw::Reason reason,
                                                             u32 packets) {
  endpoint_.count(cause, packets);
  endpoint_.count(hw::Counter::TxErrors, packets);
  HNSX_TRACE(drop, endpoint_.counters().device(), endpoint_.qpn, path_.destination.data(),
             name_of(cause), packets);
  if (reason == hw::Reason::None) return;
  if (reliable_ && endpoint_.sq.oldest())
    endpoint_.evidence = reason;
  else if (reason != hw::Reason::HostQueueFull)
    device_.failures.add_recurring({reason, endpoint_.qpn, 0, path_.destination,
                                    ends_.from ? ends_.from->location().netns : 0});
}

u64 NetworkWire::finish() {
  flush();
  if (destination_ && totals_.packets != 0) {
    destination_->on_turn(totals_);
    if (load_.memory != 0) destination_->host_queue.count_sent(load_);
  }
  return retry_at_;
}

hnsx_tx_result NetworkWire::transmit(sk_buff* frame) {
  if (ends_.to) {
    const hnsx_ingress ingress{
        .location = ends_.to->location(), .vlan = ends_.recipient().vlan, .in_port_netns = false};
    return hnsx_port_loop(device_.port, frame, &ingress);
  }
  if (!sender_) sender_ = device_.sockets.borrow(egress_.client);
  egress_.leave_from(*ends_.from, ends_.vlan);
  const u16 mtu = egress_.mtu;
  const hnsx_tx_result result = hnsx_port_transmit(
      device_.port, {ends_.from->interface(), ends_.vlan}, &egress_, frame, *sender_);
  if (destination_ && egress_.mtu != mtu) destination_->set_link_mtu(egress_.mtu);
  // A route to a group remembers whether this host was a member when it was made.
  if (is_multicast(path_.destination)) hnsx_flow_release(&egress_);
  return result;
}

}  // namespace hnsx::engine
