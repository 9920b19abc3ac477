// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sim/network.hpp"

#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <deque>
#include <numeric>

#include "engine/net/crc.h"
#include "engine/transport/big_endian.hpp"
#include "engine/transport/frame.hpp"
#include "os/memory.hpp"
#include "os/random.h"
#include "os/timer.h"

struct sk_buff {
  u32 outer_size;
  hnsx::Bytes bytes;
  hnsx::Bytes room = {};
  std::vector<hnsx::Bytes> segments = {};
};

struct hnsx_interface {
  hnsx_location location;
  hnsx_port* port;  // null once it is closed
};

namespace hnsx::sim {
namespace {

struct Arrival : hnsx_arrival {
  Bytes outer_bytes;
  Bytes inner_bytes;
  std::deque<Bytes> rest = {};  // of a batch
};

size_t arrivals;
size_t routes;
std::minstd_rand engine_random;

}  // namespace

hnsx_arrival* arrival_of(const Bytes& frame) {
  const engine::Frame parts({const_cast<u8*>(frame.data()), frame.size()});
  auto* arrival = new Arrival{
      {}, {parts.outer.begin(), parts.outer.end()}, {parts.inner.begin(), parts.inner.end()}};
  arrival->outer = arrival->outer_bytes.data();
  arrival->inner = arrival->inner_bytes.data();
  arrival->outer_length = parts.outer.size();
  arrival->inner_length = parts.inner.size();
  arrivals++;
  return arrival;
}

hnsx_arrival* arrival_of_batch(const Bytes& frame, u32 each) {
  const size_t first =
      engine::Frame({const_cast<u8*>(frame.data()), frame.size()}).outer.size() + each;
  auto* arrival = static_cast<Arrival*>(arrival_of({frame.begin(), frame.begin() + first}));
  for (size_t at = first; at < frame.size(); at += each)
    arrival->rest.emplace_back(frame.begin() + at,
                               frame.begin() + std::min(at + each, frame.size()));
  arrival->following = arrival->rest.size();
  arrival->in_batch = true;
  return arrival;
}

size_t live_arrivals() { return arrivals; }
size_t live_routes() { return routes; }

std::optional<u64> LinkQueue::enqueue(const Bottleneck& link, Bytes& frame) {
  constexpr u32 kEthernetHeader = 14;
  frames++;
  if (link.bits_per_second == 0) return 0;
  const auto time_for = [&](u64 bytes) { return bytes * 8 * kSecond / link.bits_per_second; };
  const u64 now = hnsx_now();
  const u64 wait = busy_until_ - std::min(busy_until_, now);
  if (wait + time_for(frame.size()) > time_for(link.queue_bytes)) {
    drops++;
    return {};
  }

  // The bits lie in the second byte of either IP header.
  const u8 ecn_bits = frame[0] >> 4 == 4 ? 0x03 : 0x30;
  if (link.mark_after != 0 && wait > link.mark_after && (frame[1] & ecn_bits) != 0) {
    frame[1] |= ecn_bits;
    marks++;
  }
  busy_until_ = now + wait + time_for(kEthernetHeader + frame.size());
  return busy_until_ - now;
}

Network::Network(u32 seed) : random_(seed) { engine_random.seed(seed); }

void Network::send(const Gid& destination, Bytes frame, u32 each) {
  const auto found = ports_.find(destination);
  if (found == ports_.end() || happens(faults.loss) || (loses && loses(frame))) return;
  hnsx_port* port = found->second;
  const std::optional<u64> queueing = port->router_queue.enqueue(in_router, frame);
  if (!queueing) return;
  if (happens(faults.corruption)) frame[random_() % frame.size()] ^= 1 << random_() % 8;

  for (u32 copies = happens(faults.duplication) ? 2 : 1; copies > 0; copies--) {
    u64 detour = 0;
    if (happens(faults.reordering))
      detour = faults.lateness != 0 ? faults.lateness : random_() % (10 * kLatency);
    const auto arrive = [port, frame, each]() mutable {
      if (each == 0 && port->receive) port->receive(frame);
      if (each != 0 && port->receive_batch) port->receive_batch(frame, each);
    };
    const u64 stall = stalled_until - std::min(stalled_until, hnsx_now());
    after(std::max(*queueing + latency + detour, stall), arrive, port);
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

// Through the host's own queue. As on a real interface, the socket hears of it later.
bool forward(hnsx_port* port, const Gid& destination, Bytes frame, u8 socket) {
  const std::optional<u64> queueing = port->own_queue.enqueue(port->network.in_sender, frame);
  if (!queueing) return false;
  if (socket != HNSX_NO_SOCKET) {
    const u32 size = frame.size();
    port->queued.at(socket) += size;
    const auto leave = [port, socket, size] {
      port->queued[socket] -= size;
      if (port->frame_left) port->frame_left(socket, port->queued[socket]);
    };
    sim::after(*queueing, leave, port);
  }
  if (*queueing == 0)
    port->network.send(destination, std::move(frame));
  else
    sim::after(
        *queueing, [port, destination, frame] { port->network.send(destination, frame); }, port);
  return true;
}

hnsx_tx_result forward(hnsx_port* port, const Gid& destination, sk_buff* frame, u8 socket) {
  const os::Box<sk_buff> owner(frame);
  const bool is_batch = !frame->segments.empty();
  port->network.gso_batches += is_batch;
  if (is_batch && port->network.loses_batches) return HNSX_TX_SENT;
  if (is_batch && port->network.keeps_batches) {
    Bytes whole = frame->bytes;
    for (const Bytes& payload : frame->segments)
      whole.insert(whole.end(), payload.begin(), payload.end());
    port->network.send(destination, std::move(whole), frame->bytes.size() - frame->outer_size);
    return HNSX_TX_SENT;
  }
  const bool sent = forward(port, destination, frame->bytes, socket);
  for (size_t number = 1; number <= frame->segments.size(); number++)
    forward(port, destination, segment(*frame, number, is_ipv4(destination)), socket);
  return sent ? HNSX_TX_SENT : HNSX_TX_NO_ROOM;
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

sk_buff* hnsx_frame_alloc(u32 outer, u32 inner, u32 /*payload*/, u8** bytes) {
  auto frame = os::make_atomic<sk_buff>(sk_buff{outer, Bytes(outer + inner, kStale)});
  if (frame) *bytes = frame->bytes.data();
  return frame.release();
}

void hnsx_frame_free(sk_buff* frame) { os::Delete{}(frame); }

u32 hnsx_gso_limit(hnsx_port* port) { return port->network.gso_limit; }

u8* hnsx_gso_room(sk_buff* frame, u32 length, u32 /*payload*/) {
  if (sim::allocation_fails()) return nullptr;
  frame->room.assign(length, kStale);
  return frame->room.data();
}

void hnsx_gso_append(sk_buff* frame, u32 length) {
  sim::require(length == frame->room.size(), "a GSO batch takes what it made room for");
  frame->segments.push_back(std::move(frame->room));
}

hnsx_arrival* hnsx_arrival_clone(const hnsx_arrival* arrival) {
  if (sim::allocation_fails()) return nullptr;
  auto* clone = new sim::Arrival(*static_cast<const sim::Arrival*>(arrival));
  clone->outer = clone->outer_bytes.data();
  clone->inner = clone->inner_bytes.data();
  clone->rest.clear();
  clone->following = 0;
  sim::arrivals++;
  return clone;
}

bool hnsx_arrival_advance(hnsx_arrival* arrival) {
  auto& batch = *static_cast<sim::Arrival*>(arrival);
  if (batch.following == 0) return false;
  batch.inner_bytes = std::move(batch.rest.front());
  batch.rest.pop_front();
  batch.inner = batch.inner_bytes.data();
  batch.inner_length = batch.inner_bytes.size();
  batch.following--;
  return true;
}

void hnsx_arrival_free(hnsx_arrival* arrival) {
  sim::arrivals--;
  delete static_cast<sim::Arrival*>(arrival);
}

int hnsx_interface_open(hnsx_port* port, u64 netns, u32 ifindex, hnsx_interface** interface) {
  const auto found = std::ranges::find_if(port->netdevs, [&](const hnsx_location& netdev) {
    return netdev.netns == netns && netdev.ifindex == ifindex;
  });
  if (found == port->netdevs.end()) return -ENODEV;
  *interface = os::make<hnsx_interface>(hnsx_interface{*found, port}).release();
  if (*interface == nullptr) return -ENOMEM;
  port->open_interfaces++;
  return 0;
}

void hnsx_interface_close(hnsx_interface* interface) {
  std::exchange(interface->port, nullptr)->open_interfaces--;
}

void hnsx_interface_free(hnsx_interface* interface) {
  sim::require(interface->port == nullptr, "an interface is closed before it is freed");
  os::Delete{}(interface);
}

const hnsx_location* hnsx_interface_location(const hnsx_interface* interface) {
  return &interface->location;
}

void hnsx_flow_release(hnsx_flow* flow) {
  if (std::exchange(flow->route, nullptr)) sim::routes--;
}

u32 hnsx_port_queued(hnsx_port* port, u32 socket) { return port->queued.at(socket); }

u32 hnsx_frame_memory(const sk_buff* frame) {
  size_t bytes = frame->bytes.size();
  for (const Bytes& segment : frame->segments) bytes += frame->outer_size + segment.size();
  return bytes;
}

u32 hnsx_port_backlog(hnsx_port* port) {
  return std::accumulate(port->queued.begin(), port->queued.end(), port->network.others_backlog);
}

hnsx_tx_result hnsx_port_transmit(hnsx_port* port, hnsx_source /*source*/, hnsx_flow* flow,
                                  sk_buff* frame, hnsx_sender sender) {
  if (!std::exchange(flow->route, reinterpret_cast<dst_entry*>(port))) sim::routes++;
  port->last_priority = flow->priority;
  return forward(port, engine::parse_frame(engine::Frame(frame->bytes))->path.destination, frame,
                 sender.socket);
}

hnsx_tx_result hnsx_port_loop(hnsx_port* port, sk_buff* frame, const hnsx_ingress* /*ingress*/) {
  sim::require(frame->segments.empty(), "no GSO batch is looped");
  // As in the kernel, it meets no queue of the interface's.
  port->network.send(port->address, std::move(frame->bytes));
  hnsx_frame_free(frame);
  return HNSX_TX_SENT;
}

u32 hnsx_crc32(u32 crc, const u8* bytes, u32 length) { return ~crc32(~crc, bytes, length); }

u32 hnsx_random() { return hnsx::sim::engine_random(); }
