// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Spinlocks and their scoped guards.
#pragma once

#include "os/non_movable.hpp"
#include "os/spinlock.h"

namespace hnsx::os {

// The build says so for a kernel with lockdep. Elsewhere an assertion is not even a call.
#ifdef HNSX_CHECK_LOCKS
inline constexpr bool kCheckLocks = true;
#else
inline constexpr bool kCheckLocks = false;
#endif

// `Kind` is any type, usually the owner: lockdep tells locks apart by it.
template <class Kind>
class SpinLock : public hnsx_spinlock, NonMovable {
 public:
  explicit SpinLock(const char* name) { hnsx_spin_init(this, &kind_, name); }

  void assert_held() const {
    if constexpr (kCheckLocks) hnsx_spin_assert_held(this);
  }

 private:
  static inline hnsx_lock_class kind_;
};

// For callers that have bottom halves off.
class [[nodiscard]] SpinGuard : NonMovable {
 public:
  explicit SpinGuard(hnsx_spinlock& lock) : lock_(lock) { hnsx_spin_lock(&lock_); }
  ~SpinGuard() { hnsx_spin_unlock(&lock_); }

 private:
  hnsx_spinlock& lock_;
};

// For any context.
class [[nodiscard]] IrqSpinGuard : NonMovable {
 public:
  explicit IrqSpinGuard(hnsx_spinlock& lock) : lock_(lock), flags_(hnsx_spin_lock_irqsave(&lock)) {}
  ~IrqSpinGuard() { hnsx_spin_unlock_irqrestore(&lock_, flags_); }

 private:
  hnsx_spinlock& lock_;
  unsigned long flags_;
};

}  // namespace hnsx::os
