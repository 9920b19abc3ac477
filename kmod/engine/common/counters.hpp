// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// One set of counters. Counting works in any context, and writes only to this CPU's memory.
#pragma once

#include "hw/counters.hpp"
#include "os/non_movable.hpp"
#include "os/percpu.h"
#include "os/trace.h"

namespace hnsx::engine {

class Counters : os::NonMovable {
 public:
  // May sleep. `device_name` is as in hnsx_engine_settings.
  explicit Counters(const char* const* device_name = nullptr)
      : values_(hnsx_percpu_alloc(hw::kCounters)), device_name_(device_name) {}
  ~Counters() { hnsx_percpu_free(values_); }

  // False if memory was short.
  explicit operator bool() const { return values_ != nullptr; }

  void count(hw::Counter counter, u32 times = 1) {
    hnsx_percpu_add(values_, static_cast<size_t>(counter), times);
  }
  u64 read(hw::Counter counter) const {
    return hnsx_percpu_sum(values_, static_cast<size_t>(counter));
  }
  void add_to(hw::CounterValues& sums) const {
    for (u32 index = 0; index < hw::kCounters; index++)
      sums[index] += hnsx_percpu_sum(values_, index);
  }

  // For the trace events of whatever counts here. Good for an RCU reader.
  const char* device() const {
    return device_name_ ? __atomic_load_n(device_name_, __ATOMIC_RELAXED) : nullptr;
  }

  u32 users = 0;  // QPs; under the command lock, and of no meaning in set 0

 private:
  hnsx_percpu* const values_;
  const char* const* const device_name_;
};

}  // namespace hnsx::engine
