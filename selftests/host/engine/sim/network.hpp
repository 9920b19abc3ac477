// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A simulated network, which provides engine/net/port.h and crc.h.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <random>
#include <vector>

#include "engine/net/port.h"
#include "os/non_movable.hpp"
#include "sim/kernel.hpp"

namespace hnsx {
using Bytes = std::vector<u8>;
}

namespace hnsx::sim {

// The chance of each, for every frame.
struct Faults {
  double loss = 0;
  double duplication = 0;
  double reordering = 0;
  double corruption = 0;
  u64 lateness = 0;  // of a reordered frame, in nanoseconds; 0 for a little, at random
};

// A link that sends at a fixed rate, from a first-in, first-out queue.
struct Bottleneck {
  u64 bits_per_second = 0;  // 0: there is none
  u32 queue_bytes = 100 << 10;
  u64 mark_after = 0;  // an ECN-capable frame that must wait this long is marked; 0 for never
};

// The state of one Bottleneck.
class LinkQueue {
 public:
  // Gives how long the frame takes to leave, or nothing if it is dropped. It may get a mark.
  std::optional<u64> enqueue(const Bottleneck& link, Bytes& frame);

  u64 frames = 0;
  u64 drops = 0;
  u64 marks = 0;

 private:
  u64 busy_until_ = 0;
};

class Network : os::NonMovable {
 public:
  static constexpr u64 kLatency = 5 * kMicrosecond;

  // The seed is also that of hnsx_random().
  explicit Network(u32 seed = 1);

  // A frame to an address that nobody has is lost. With `each`, it is a batch of payloads that
  // long.
  void send(const Gid& destination, Bytes frame, u32 each = 0);

  Faults faults;
  u64 latency = kLatency;
  Bottleneck in_sender;    // each host's own, which pushes back
  u32 others_backlog = 0;  // bytes that other programs are said to have in it
  Bottleneck in_router;    // before each host
  u64 stalled_until = 0;   // nothing arrives before then, as if the receivers were off their CPUs
  bool loses_batches = false;
  bool keeps_batches = false;  // whole, as a veth does; they then meet no queue in the sender
  // Is asked about each frame; empty for none to be lost.
  std::function<bool(const Bytes& frame)> loses;
  u32 gso_limit = 64;
  u32 gso_batches = 0;  // that have been sent, with more than one frame

 private:
  friend struct ::hnsx_port;

  bool happens(double chance) { return std::bernoulli_distribution(chance)(random_); }

  std::mt19937 random_;
  std::map<Gid, hnsx_port*> ports_;
};

// For hnsx_engine_receive. The two parts are apart, so that ASan guards the end of each.
hnsx_arrival* arrival_of(const Bytes& frame);
hnsx_arrival* arrival_of_batch(const Bytes& frame, u32 each);
size_t live_arrivals();
// Those that flows have cached.
size_t live_routes();

}  // namespace hnsx::sim

struct hnsx_port : hnsx::os::NonMovable {
  hnsx_port(hnsx::sim::Network& attached_to, const hnsx::Gid& own_address);
  ~hnsx_port();

  hnsx::sim::Network& network;
  const hnsx::Gid address;
  std::function<void(hnsx::Bytes&)> receive;  // while empty, frames are lost
  std::function<void(hnsx::Bytes&, u32 each)> receive_batch;
  std::function<void(u32 socket, u32 queued)> frame_left;

  std::vector<hnsx_location> netdevs;  // that addresses may name
  u32 open_interfaces = 0;
  hnsx_ingress ingress{.location = {}, .vlan = HNSX_UNTAGGED, .in_port_netns = true};  // of frames

  hnsx::sim::LinkQueue own_queue;
  hnsx::sim::LinkQueue router_queue;
  std::array<u32, HNSX_TX_SOCKETS> queued{};
  u8 last_priority = 0;
};
