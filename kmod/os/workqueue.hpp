// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Owners of workqueues and of work items.
#pragma once

#include <memory>

#include "os/non_movable.hpp"
#include "os/workqueue.h"

namespace hnsx::os {

struct DestroyWorkqueue {
  void operator()(hnsx_workqueue* queue) const { hnsx_workqueue_destroy(queue); }
};

using Workqueue = std::unique_ptr<hnsx_workqueue, DestroyWorkqueue>;

// Whatever schedules it must have stopped before it is destroyed.
class Work : NonMovable {
 public:
  Work(void (*run)(void*), void* arg) { hnsx_work_init(&work_, run, arg); }
  ~Work() { cancel(); }

  void cancel() { hnsx_work_cancel(&work_); }

  void schedule(const Workqueue& queue) { hnsx_work_queue(queue.get(), &work_); }

 private:
  hnsx_work work_;
};

}  // namespace hnsx::os
