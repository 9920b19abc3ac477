// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A simulated network, which provides engine/net/port.h and crc.h.
#pragma once

#include <functional>
#include <map>
#include <random>
#include <vector>

#include "os/non_movable.hpp"
#include "sim/kernel.hpp"

namespace hnsx {
using Bytes = std::vector<u8>;
}

struct hnsx_arrival;
struct hnsx_port;

namespace hnsx::sim {

// The chance of each, for every frame.
struct Faults {
  double loss = 0;
  double duplication = 0;
  double reordering = 0;
  double corruption = 0;
};

class Network : os::NonMovable {
 public:
  static constexpr u64 kLatency = 5 * kMicrosecond;

  explicit Network(u32 seed = 1) : random_(seed) {}

  // A frame to an address that nobody has is lost.
  void send(const Gid& destination, Bytes frame);

  Faults faults;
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
};
