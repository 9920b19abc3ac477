// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Frames that wait for their QP's next turn, in the order of their arrival.
#pragma once

#include <utility>

#include "engine/datapath/arrival.hpp"
#include "os/non_movable.hpp"

namespace hnsx::engine {

// Except for push, all under the QP's lock.
class RxBacklog : os::NonMovable {
 public:
  explicit RxBacklog(Tally& of_device) : tally_(of_device) {}
  ~RxBacklog() {
    while (pop()) {
    }
  }

  // Gives the number that the whole device then has waiting.
  u32 push(Arrival arrival) {
    const u32 waiting = tally_.fetch_add(1, std::memory_order_relaxed) + 1;
    hnsx_arrival* const newest = arrival.release();
    newest->next = newest_.load(std::memory_order_relaxed);
    while (!newest_.compare_exchange_weak(newest->next, newest)) {
    }
    return waiting;
  }

  bool empty() const { return oldest_ == nullptr && newest_.load() == nullptr; }

  Arrival pop() {
    if (empty()) return {};
    if (oldest_ == nullptr) turn_over();
    tally_.fetch_sub(1, std::memory_order_relaxed);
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

  Tally& tally_;
  // Two stacks, so that the CPU that fills one never waits for the CPU that empties the other.
  std::atomic<hnsx_arrival*> newest_{nullptr};
  hnsx_arrival* oldest_ = nullptr;
};

}  // namespace hnsx::engine
