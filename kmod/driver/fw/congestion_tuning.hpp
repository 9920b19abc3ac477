// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The parameters of a hip09's congestion algorithms, which its physical function sets for the port.
#pragma once

#include "driver/fw/caps.hpp"
#include "driver/fw/command_queue.hpp"
#include "hw/congestion.hpp"

namespace hnsx::driver {

class CongestionTuning : os::NonMovable {
 public:
  explicit CongestionTuning(CommandQueue& commands) : commands_(commands) {}

  // Reads firmware's values. An algorithm whose values it will not give has no parameters.
  void start(const Caps& caps);

  // The parameters of an algorithm are numbered from 0. Null past the last.
  const hnsx_parameter* describe(hw::Congestion algorithm, u32 index) const;
  u32 read(hw::Congestion algorithm, u32 index);
  Errno write(hw::Congestion algorithm, u32 index, u32 value);

 private:
  hw::CongestionParameters& values_of(hw::Congestion algorithm) {
    return values_[static_cast<u32>(algorithm)];
  }

  CommandQueue& commands_;
  u32 tunable_ = 0;                                      // a bit for each algorithm
  os::Mutex<CongestionTuning> lock_{"hnsx congestion"};  // keeps values_ equal to the device's
  std::array<hw::CongestionParameters, hw::kCongestionAlgorithms> values_{};
};

}  // namespace hnsx::driver
