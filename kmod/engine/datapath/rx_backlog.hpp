// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Frames that wait for their QP's next turn, in the order of their arrival.
#pragma once

#include <utility>

#include "engine/datapath/arrival.hpp"
#include "os/aligned_array.hpp"

namespace hnsx::engine {

// How many of the packets that came in on one CPU are in backlogs.
struct alignas(os::kCacheLine) CpuTally : Tally {};
using CpuTallies = os::AlignedArray<CpuTally>;

// Except for push, all under the QP's lock. It must be emptied before it is destroyed.
class RxBacklog : os::NonMovable {
 public:
  // Gives the number of packets from its CPU that the whole device then has waiting.
  u32 push(Arrival arrival, CpuTallies& of_device) {
    const u32 packets = packets_in(*arrival);
    const u32 waiting =
        of_device[arrival->cpu].fetch_add(packets, std::memory_order_relaxed) + packets;
    hnsx_arrival* const newest = arrival.release();
    newest->next = newest_.load(std::memory_order_relaxed);
    while (!newest_.compare_exchange_weak(newest->next, newest)) {
    }
    return waiting;
  }

  bool empty() const { return oldest_ == nullptr && newest_.load() == nullptr; }

  Arrival pop(CpuTallies& of_device) {
    if (empty()) return {};
    if (oldest_ == nullptr) turn_over();
    of_device[oldest_->cpu].fetch_sub(packets_in(*oldest_), std::memory_order_relaxed);
    return Arrival(std::exchange(oldest_, oldest_->next));
  }

 private:
  void turn_over() {
    hnsx_arrival* rest = newest_.exchange(nullptr);
    while (hnsx_arrival* const moved = rest) {
      rest = std::exchange(moved->next, oldest_);
      oldest_ = moved;
    }
  }

  // Two stacks, so that the CPU that fills one never waits for the CPU that empties the other.
  std::atomic<hnsx_arrival*> newest_{nullptr};
  hnsx_arrival* oldest_ = nullptr;
};

}  // namespace hnsx::engine
