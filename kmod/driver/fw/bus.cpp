// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "driver/fw/bus.hpp"

#include "driver/common/poll.hpp"

namespace hnsx::driver {
namespace {

constexpr u32 kResetPollIntervalUs = 10'000;
// The NIC's driver may hold a request back for 5 s, and then waits up to 35 s for the hardware.
constexpr u32 kResetTimeoutMs = 50'000;

}  // namespace

void Bus::await_reset() {
  request_reset();
  const auto over = [this] {
    return reset_overdue_ || bus_.ops->state(&bus_) == HNSX_BUS_WAS_RESET;
  };
  if (failed(poll_until(over, kResetPollIntervalUs, kResetTimeoutMs)) &&
      !reset_overdue_.exchange(true))
    hnsx_log_error(log(), "the device was not reset, and may still be using freed memory");
}

}  // namespace hnsx::driver
