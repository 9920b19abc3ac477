// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Lets users ring the doorbell register and write direct WQEs as they do on silicon, though both
// lie in RAM, and all QPs share one page for the latter.
//
// Stores to one word overwrite each other, so only the fact of a store is taken from it. The owner
// bits of the send queues then say who has work.
#pragma once

#include "engine/datapath/device_state.hpp"
#include "engine/testing/test_engine.h"
#include "os/timer.h"

namespace hnsx::engine {

class RegisterWatch : os::NonMovable {
 public:
  RegisterWatch(DeviceState& device, const hnsx_imitation& imitation);
  ~RegisterWatch();

  // What was stored last since the previous call; zeroes if nothing was.
  hnsx_user_stores take_stores();

 private:
  void look_locked(u64 now);
  void tick();
  void scan();

  DeviceState& device_;
  u64* const doorbell_;
  u64* const dwqe_;
  os::SpinLock<RegisterWatch> lock_{"hnsx_soft watch"};  // guards the next two
  hnsx_user_stores stores_{};
  u64 last_store_ = 0;
  hnsx_timer timer_;
  os::Tasklet scanner_{os::call<RegisterWatch, &RegisterWatch::scan>, this};
};

}  // namespace hnsx::engine
