// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Mutexes and their scoped guard.
#pragma once

#include "os/mutex.h"
#include "os/non_movable.hpp"
#include "os/spinlock.hpp"

namespace hnsx::os {

// `Kind` is any type, usually the owner: lockdep tells locks apart by it.
template <class Kind>
class Mutex : public hnsx_mutex, NonMovable {
 public:
  explicit Mutex(const char* name) { hnsx_mutex_init(this, &kind_, name); }
  ~Mutex() { hnsx_mutex_destroy(this); }

  void assert_held() const {
    if constexpr (kCheckLocks) hnsx_mutex_assert_held(this);
  }

 private:
  static inline hnsx_lock_class kind_;
};

class [[nodiscard]] MutexGuard : NonMovable {
 public:
  explicit MutexGuard(hnsx_mutex& mutex) : mutex_(mutex) { hnsx_mutex_lock(&mutex_); }
  ~MutexGuard() { hnsx_mutex_unlock(&mutex_); }

 private:
  hnsx_mutex& mutex_;
};

}  // namespace hnsx::os
