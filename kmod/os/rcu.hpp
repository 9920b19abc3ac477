// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include "os/memory.hpp"
#include "os/non_movable.hpp"
#include "os/rcu.h"

namespace hnsx::os {

class [[nodiscard]] RcuGuard : NonMovable {
 public:
  RcuGuard() { hnsx_rcu_read_lock(); }
  ~RcuGuard() { hnsx_rcu_read_unlock(); }
};

// Deletes an unpublished object, derived from hnsx_rcu_head, once no reader can still hold it.
template <class T>
void delete_after_readers(T* object) {
  hnsx_rcu_call(object, [](hnsx_rcu_head* head) { Delete{}(static_cast<T*>(head)); });
}

// As it ends, waits for all that has been left to RCU.
struct RcuBarrier : NonMovable {
  ~RcuBarrier() { hnsx_rcu_barrier(); }
};

}  // namespace hnsx::os
