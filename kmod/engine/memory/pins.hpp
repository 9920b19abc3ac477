// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Counts the copies that are using a region. Those that have begun can be waited for, while new
// ones keep coming.
#pragma once

#include <atomic>
#include <utility>

#include "hw/types.hpp"
#include "os/cpu.h"

namespace hnsx::engine {

class Pins {
 public:
  class Pin {
   public:
    explicit Pin(std::atomic<u32>* count = nullptr) : count_(count) {}
    explicit operator bool() const { return count_ != nullptr; }
    void drop() {
      if (count_) std::exchange(count_, nullptr)->fetch_sub(1, std::memory_order_release);
    }

   private:
    std::atomic<u32>* count_;
  };

  // Either wait() sees this pin, or its holder sees all that was stored before the wait.
  Pin take() {
    std::atomic<u32>& count = counts_[current_.load(std::memory_order_relaxed)];
    count.fetch_add(1);
    return Pin(&count);
  }

  // New pins go to the other count, so each one falls to zero. The first round is for a pin that
  // chose its count just before an earlier wait.
  void wait() {
    std::atomic_thread_fence(std::memory_order_seq_cst);
    const u8 current = current_.load(std::memory_order_relaxed);
    wait_for(current ^ 1);
    current_.store(current ^ 1, std::memory_order_relaxed);
    wait_for(current);
  }

 private:
  void wait_for(u8 which) const {
    while (counts_[which].load() != 0) hnsx_cpu_relax();
  }

  std::array<std::atomic<u32>, 2> counts_{};
  std::atomic<u8> current_{0};
};

using Pin = Pins::Pin;

}  // namespace hnsx::engine
