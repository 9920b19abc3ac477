// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The counters that users see: the device's first, then the driver's.
#pragma once

#include "driver/fw/mailbox.hpp"
#include "driver/memory/numbers.hpp"

namespace hnsx::driver {

class Statistics : os::NonMovable {
 public:
  Statistics(const Caps& caps, CommandQueue& commands, Mailbox& mailbox, DriverCounters& own)
      : caps_(caps), commands_(commands), mailbox_(mailbox), own_(own) {}

  const char* name(u32 index) const;
  bool is_of_qps(u32 index) const;
  Errno read(u32 set, u64* values);
  Result<u64> read_traffic(hnsx_traffic kind);

  Result<u32> create_set();
  // Once no QP counts in it.
  void destroy_set(u32 set);

 private:
  static constexpr NumberRange kSets{hw::kCounterSets, 1};

  bool has_sets() const { return caps_.has(hw::Extension::EngineCounters); }
  Errno read_set(u32 set, hw::CounterValues& values);
  Errno read_card(hw::PortCounters& values);

  const Caps& caps_;
  CommandQueue& commands_;
  Mailbox& mailbox_;
  DriverCounters& own_;
  NumberPool sets_{kSets};
};

}  // namespace hnsx::driver
