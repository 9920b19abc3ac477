// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Requests or responses that came after a gap, kept until the gap is filled. They are then handled
// in order, as if they had merely been slow on their way. A packet that waits for a page is such a
// gap itself, and is kept too.
#pragma once

#include <optional>

#include "engine/common/limits.hpp"
#include "engine/datapath/arrival.hpp"
#include "os/non_movable.hpp"

namespace hnsx::engine {

// All under the QP's lock. `expected` is the PSN that is due next.
class EarlyFrames : os::NonMovable {
 public:
  static constexpr u32 kFurthestAhead = kMaxEarlyPackets;
  static constexpr u32 kMostInDevice = 8192;
  // In nanoseconds. The memory may be a NIC's, which wants it back.
  static constexpr u64 kLongestWait = 500'000'000;

  // It must be cleared before it is destroyed.
  bool empty() const { return furthest_ == nullptr; }
  std::optional<u32> nearest_psn() const {
    return empty() ? std::nullopt : std::optional(furthest_->next->psn);
  }

  // Drops a frame that has been passed, is there already, or is past a limit.
  void keep(Arrival arrival, u32 psn, u32 expected, Tally& of_device);

  // For an unreliable service, whose frames are kept in the order of their coming. False past a
  // limit.
  bool append(Arrival arrival, Tally& of_device);
  // Unless empty.
  hnsx_arrival& nearest() const { return *furthest_->next; }
  Arrival pop(Tally& of_device);

  // The frame that is now due, if it is here. Drops those that have been passed.
  Arrival take(u32 expected, Tally& of_device);

  // Unless empty. They are to be dropped if none has been taken by then.
  u64 deadline();
  // Gives how many there were.
  u32 clear(Tally& of_device);

 private:
  // A ring in the order of the PSNs, so its `next` is the nearest.
  hnsx_arrival* furthest_ = nullptr;
};

}  // namespace hnsx::engine
