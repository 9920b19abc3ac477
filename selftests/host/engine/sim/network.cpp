// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sim/network.hpp"

#include <zlib.h>

#include "engine/net/crc.h"
#include "engine/net/port.h"
#include "engine/transport/big_endian.hpp"
#include "engine/transport/frame.hpp"
#include "os/memory.hpp"

struct sk_buff {
  u32 outer_size;
  hnsx::Bytes bytes;
  hnsx::Bytes room = {};
  std::vector<hnsx::Bytes> segments = {};
};

namespace hnsx::sim {
namespace {

struct Arrival : hnsx_arrival {
  Bytes outer_bytes;
  Bytes inner_bytes;
};

size_t arrivals;
size_t routes;

}  // namespace

hnsx_arrival* arrival_of(const Bytes& frame) {
  const engine::Frame parts({const_cast<u8*>(frame.data()), frame.size()});
  auto* arrival = new Arrival{
      {}, {parts.outer.begin(), parts.outer.end()}, {parts.inner.begin(), parts.inner.end()}};
  arrival->outer = arrival->outer_bytes.data();
  arrival->inner = arrival->inner_bytes.data();
  arrival->outer_length = parts.outer.size();
  arrival->inner_length = parts.inner.size();
  arrival->vlan = HNSX_UNTAGGED;
  arrivals++;
  return arrival;
}

size_t live_arrivals() { return arrivals; }
size_t live_routes() { return routes; }

void Network::send(const Gid& destination, Bytes frame) {
  const auto found = ports_.find(destination);
  if (found == ports_.end() || happens(faults.loss)) return;
  if (happens(faults.corruption)) frame[random_() % frame.size()] ^= 1 << random_() % 8;

  hnsx_port* port = found->second;
  for (u32 copies = happens(faults.duplication) ? 2 : 1; copies > 0; copies--) {
    const u64 detour = happens(faults.reordering) ? random_() % (10 * kLatency) : 0;
    const auto arrive = [port, frame]() mutable {
      if (port->receive) port->receive(frame);
    };
    after(kLatency + detour, arrive, port);
  }
}

}  // namespace hnsx::sim

using namespace hnsx;

namespace {

constexpr u8 kStale = 0xa5;  // the kernel does not clear a frame either

// What segmentation makes of one payload of a GSO batch, but for the checksums, which nobody reads.
Bytes segment(const sk_buff& frame, u16 number, bool ipv4) {
  constexpr u32 kUdpSize = 8;
  const Bytes& payload = frame.segments[number - 1];
  const u32 first_size = frame.bytes.size() - frame.outer_size;
  sim::require(
      number == frame.segments.size() ? payload.size() <= first_size : payload.size() == first_size,
      "only the last payload of a GSO batch is shorter than the first");
  Bytes packet(frame.bytes.begin(), frame.bytes.begin() + frame.outer_size);
  packet.insert(packet.end(), payload.begin(), payload.end());
  engine::HeaderWriter(&packet[frame.outer_size - 4]).field<2>(kUdpSize + payload.size());
  engine::HeaderWriter(&packet[4]).field<2>(ipv4 ? number : kUdpSize + payload.size());
  if (ipv4) engine::HeaderWriter(&packet[2]).field<2>(packet.size());
  return packet;
}

bool forward(sim::Network& network, const Gid& destination, sk_buff* frame) {
  network.send(destination, frame->bytes);
  for (size_t number = 1; number <= frame->segments.size(); number++)
    network.send(destination, segment(*frame, number, is_ipv4(destination)));
  network.gso_batches += !frame->segments.empty();
  hnsx_frame_free(frame);
  return true;
}

}  // namespace

hnsx_port::hnsx_port(sim::Network& attached_to, const Gid& own_address)
    : network(attached_to), address(own_address) {
  network.ports_[address] = this;
}

hnsx_port::~hnsx_port() {
  network.ports_.erase(address);
  sim::cancel_events_of(this);
}

sk_buff* hnsx_frame_alloc(u32 outer, u32 inner, u8** bytes) {
  auto frame = os::make_atomic<sk_buff>(sk_buff{outer, Bytes(outer + inner, kStale)});
  if (frame) *bytes = frame->bytes.data();
  return frame.release();
}

void hnsx_frame_free(sk_buff* frame) { os::Delete{}(frame); }

u32 hnsx_gso_limit(hnsx_port* port) { return port->network.gso_limit; }

u8* hnsx_gso_room(sk_buff* frame, u32 length) {
  if (sim::allocation_fails()) return nullptr;
  frame->room.assign(length, kStale);
  return frame->room.data();
}

void hnsx_gso_append(sk_buff* frame, u32 length) {
  sim::require(length == frame->room.size(), "a GSO batch takes what it made room for");
  frame->segments.push_back(std::move(frame->room));
}

void hnsx_arrival_free(hnsx_arrival* arrival) {
  sim::arrivals--;
  delete static_cast<sim::Arrival*>(arrival);
}

void hnsx_flow_release(hnsx_flow* flow) {
  if (std::exchange(flow->route, nullptr)) sim::routes--;
}

bool hnsx_port_transmit(hnsx_port* port, hnsx_flow* flow, sk_buff* frame) {
  if (!std::exchange(flow->route, reinterpret_cast<dst_entry*>(port))) sim::routes++;
  return forward(port->network, std::bit_cast<Gid>(flow->destination), frame);
}

bool hnsx_port_loop(hnsx_port* port, sk_buff* frame, u16 /*vlan*/) {
  sim::require(frame->segments.empty(), "no GSO batch is looped");
  return forward(port->network, port->address, frame);
}

u32 hnsx_crc32(const u8* headers, u32 header_length, const u8* body, u32 body_length) {
  return crc32(crc32(0, headers, header_length), body, body_length);
}
