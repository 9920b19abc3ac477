// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/datapath/network_wire.hpp"

#include "hw/qpc.hpp"

namespace hnsx::engine {

static_assert(HNSX_UNTAGGED == hw::kNoVlan);

void Flow::aim(const Path& path, const Mac& from, u16 on_vlan) {
  if (std::bit_cast<Gid>(source) == path.source &&
      std::bit_cast<Gid>(destination) == path.destination && vlan == on_vlan &&
      std::bit_cast<Mac>(mac) == from && source_port == path.source_port &&
      traffic_class == path.traffic_class)
    return;
  hnsx_flow_release(this);
  std::ranges::copy(path.source, source);
  std::ranges::copy(path.destination, destination);
  std::ranges::copy(from, mac);
  vlan = on_vlan;
  source_port = path.source_port;
  traffic_class = path.traffic_class;
  ipv4 = is_ipv4(path.destination);
}

void NetworkWire::send(const Header& header, Cursor& payload) {
  const u32 size = inner_size(header);
  std::span<u8> inner = room_in_batch(header, size);
  if (inner.empty()) inner = start_batch(size);
  if (inner.empty()) return device_.counters.count(hw::Counter::TxErrors);

  // The ICRC is taken of this copy, which cannot change as the source might.
  Cursor body(write_inner(inner, header));
  if (!transfer(body, payload, header.length)) {
    if (packets_ == 0) hnsx_frame_free(std::exchange(batch_, nullptr));
    return device_.counters.count(hw::Counter::TxErrors);
  }
  write_icrc({outer_, inner}, packets_);
  if (packets_++ != 0) hnsx_gso_append(batch_, size);
  if (size < first_size_) flush();
}

// GSO needs equal segments, except the last. A short packet that has more of its message after it
// therefore starts a new batch.
std::span<u8> NetworkWire::room_in_batch(const Header& header, u32 size) {
  if (batch_ == nullptr || size > first_size_ || (size < first_size_ && !header.last)) return {};
  if (limit_ == 0) limit_ = ends_.to ? 1 : hnsx_gso_limit(device_.port);
  u8* const room = packets_ < limit_ ? hnsx_gso_room(batch_, size) : nullptr;
  return {room, room ? size : 0};
}

std::span<u8> NetworkWire::start_batch(u32 size) {
  flush();
  if (ends_.from == nullptr || is_ipv4(path_.source) != is_ipv4(path_.destination)) return {};
  const u32 outer = outer_size(path_);
  u8* bytes = nullptr;
  batch_ = hnsx_frame_alloc(outer, size, &bytes);
  if (batch_ == nullptr) return {};
  outer_ = {bytes, outer};
  first_size_ = size;
  write_outer(outer_, path_, size);
  return {bytes + outer, size};
}

void NetworkWire::flush() {
  if (batch_ == nullptr) return;
  const bool sent = transmit(std::exchange(batch_, nullptr));
  device_.counters.count(sent ? hw::Counter::TxPackets : hw::Counter::TxErrors,
                         std::exchange(packets_, 0));
}

bool NetworkWire::transmit(sk_buff* frame) {
  if (ends_.to) return hnsx_port_loop(device_.port, frame, ends_.arrival_vlan());
  flow_.aim(path_, ends_.from->mac, ends_.vlan);
  const bool sent = hnsx_port_transmit(device_.port, &flow_, frame);
  // A route to a group remembers whether this host was a member when it was made.
  if (is_multicast(path_.destination)) hnsx_flow_release(&flow_);
  return sent;
}

}  // namespace hnsx::engine
