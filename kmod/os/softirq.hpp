// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include "os/non_movable.hpp"
#include "os/softirq.h"

namespace hnsx::os {

// Keeps bottom halves off. Work raised meanwhile runs when the outermost guard ends.
class [[nodiscard]] BhGuard : NonMovable {
 public:
  BhGuard() { hnsx_bh_disable(); }
  ~BhGuard() { hnsx_bh_enable(); }
};

// Turns a member function into a C callback whose argument is the object.
template <class Owner, void (Owner::*Method)()>
void call(void* owner) {
  (static_cast<Owner*>(owner)->*Method)();
}

class Tasklet : NonMovable {
 public:
  Tasklet(void (*run)(void*), void* arg) { hnsx_tasklet_init(&tasklet_, run, arg); }
  ~Tasklet() { wait(); }

  void schedule() { hnsx_tasklet_schedule(&tasklet_); }
  void schedule_on(u32 cpu) { hnsx_tasklet_schedule_on(&tasklet_, cpu); }
  void wait() { hnsx_tasklet_wait(&tasklet_); }

 private:
  hnsx_tasklet tasklet_;
};

}  // namespace hnsx::os
