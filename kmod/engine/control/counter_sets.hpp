// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The sets in which QPs count. Under the command lock.
#pragma once

#include "engine/datapath/device_state.hpp"

namespace hnsx::engine {

class CounterSets : os::NonMovable {
 public:
  explicit CounterSets(DeviceState& device) : device_(device) {}

  bool create(u32 number);
  // Not while a QP counts in it.
  bool destroy(u32 number);
  void clear();

  // Null if there is no such set.
  Counters* find(u32 number) const { return number == 0 ? &device_.counters : sets_.load(number); }
  bool query(u32 number, hw::CounterValues& values);

 private:
  DeviceState& device_;
  os::XArray<Counters> sets_;
  hw::CounterValues of_destroyed_{};
};

}  // namespace hnsx::engine
