// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Lets users ring the doorbell register as they do on silicon, though it lies in RAM.
//
// Stores to one word overwrite each other, so only the fact of a store is taken from it. The owner
// bits of the send queues then say who has work.
#pragma once

#include "engine/datapath/device_state.hpp"
#include "os/timer.h"

namespace hnsx::engine {

class RegisterWatch : os::NonMovable {
 public:
  RegisterWatch(DeviceState& device, void* register_page);
  ~RegisterWatch();

 private:
  void tick();
  void scan();

  DeviceState& device_;
  u64& doorbell_;
  u64 last_store_ = 0;  // the timer's alone
  hnsx_timer timer_;
  os::Tasklet scanner_{os::call<RegisterWatch, &RegisterWatch::scan>, this};
};

}  // namespace hnsx::engine
