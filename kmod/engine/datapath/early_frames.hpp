// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Requests that came before their time, kept until the gap before them is filled.
//
// The requester is told of the gap all the same. To it, a kept frame was merely slow on its way.
#pragma once

#include "engine/datapath/arrival.hpp"
#include "os/non_movable.hpp"

namespace hnsx::engine {

// All under the QP's lock. `expected` is the responder's next PSN.
class EarlyFrames : os::NonMovable {
 public:
  static constexpr u32 kFurthestAhead = 128;
  static constexpr u32 kMostInDevice = 1024;
  // In nanoseconds. The memory may be a NIC's, which wants it back.
  static constexpr u64 kLongestWait = 100'000'000;

  explicit EarlyFrames(Tally& of_device) : tally_(of_device) {}
  ~EarlyFrames() { clear(); }

  bool empty() const { return nearest_ == nullptr; }

  // Drops a frame that is not ahead, is there already, or is past a limit.
  void keep(Arrival arrival, u32 psn, u32 expected);

  // The frame that is now due, if it is here. Drops those that have been passed.
  Arrival take(u32 expected);

  // Unless empty. Drops all if none has been taken for too long. Gives when to call again; 0 for
  // never.
  u64 expire();
  void clear();

 private:
  Arrival pop();

  Tally& tally_;
  hnsx_arrival* nearest_ = nullptr;  // in the order of their PSNs
  u64 deadline_ = 0;
};

}  // namespace hnsx::engine
