// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <atomic>

#include "hw/extensions.hpp"

namespace hnsx::engine {

class Counters {
 public:
  static constexpr size_t kCount = hw::kCounterNames.size();

  void count(hw::Counter counter, u32 times = 1) {
    values_[static_cast<size_t>(counter)].fetch_add(times, std::memory_order_relaxed);
  }
  u64 read(hw::Counter counter) const {
    return values_[static_cast<size_t>(counter)].load(std::memory_order_relaxed);
  }

 private:
  std::array<std::atomic<u64>, kCount> values_{};
};

}  // namespace hnsx::engine
