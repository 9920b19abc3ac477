// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Waiting for a device that gives no interrupt.
#pragma once

#include "hw/types.hpp"
#include "os/result.hpp"
#include "os/timer.h"
#include "os/wait.h"

namespace hnsx::driver {

// `done` gives a Result<bool>. It is called once more after the deadline, in case this thread,
// and not the device, was slow.
template <class Done>
Errno poll_until(Done done, u32 interval_us, u32 timeout_ms) {
  const u64 deadline = hnsx_now() + u64{timeout_ms} * 1'000'000;
  for (bool late = false;; late = hnsx_now() > deadline) {
    const Result<bool> finished = done();
    if (!finished) return finished.error();
    if (*finished) return Errno::Ok;
    if (late) return Errno::TimedOut;
    hnsx_sleep_us(interval_us);
  }
}

}  // namespace hnsx::driver
