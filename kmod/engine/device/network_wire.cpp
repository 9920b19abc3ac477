// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/device/network_wire.hpp"

#include "hw/qpc.hpp"

namespace hnsx::engine {

static_assert(HNSX_NO_VLAN == hw::kNoVlan);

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
  fabric_.counters.count(try_send(header, payload) ? hw::Counter::TxPackets
                                                   : hw::Counter::TxErrors);
}

bool NetworkWire::try_send(const Header& header, Cursor& payload) {
  if (ends_.from == nullptr || is_ipv4(path_.source) != is_ipv4(path_.destination)) return false;
  const u32 size = frame_size(path_, header);
  u8* bytes = nullptr;
  sk_buff* frame = hnsx_frame_alloc(size, &bytes);
  if (frame == nullptr) return false;

  // The ICRC is taken of this copy, which cannot change as the source might.
  Cursor body(write_headers({bytes, size}, path_, header));
  if (!transfer(body, payload, header.length)) {
    hnsx_frame_free(frame);
    return false;
  }
  write_icrc({bytes, size});

  if (ends_.to) return hnsx_port_loop(fabric_.port, frame, ends_.arrival_vlan());
  flow_.aim(path_, ends_.from->mac, ends_.vlan);
  const bool sent = hnsx_port_transmit(fabric_.port, &flow_, frame);
  // A route to a group remembers whether this host was a member when it was made.
  if (is_multicast(path_.destination)) hnsx_flow_release(&flow_);
  return sent;
}

}  // namespace hnsx::engine
