// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The lock of the data path: one atomic instruction when free, and no system call to release.
#pragma once

#include <sched.h>

#include <atomic>

#include "common/lock_owner.hpp"

namespace hnsx::provider {

class SpinLock {
 public:
  // Turns the lock off, before its first use: the program has promised to use one thread at a time.
  void elide() { elided_ = true; }

  void lock() {
    if (elided_) return;
    while (held_.exchange(true, std::memory_order_acquire)) [[unlikely]] wait();
    owner_.set();
  }

  void unlock() {
    owner_.clear();
    held_.store(false, std::memory_order_release);
  }

  void assert_held() const {
    if (!elided_) owner_.assert_is_caller();
  }

 private:
  static constexpr unsigned kSpinsPerYield = 4096;

  // A holder that takes this long has lost its CPU, and may be waiting for ours.
  [[gnu::noinline]] void wait() const {
    for (unsigned spins = 1; held_.load(std::memory_order_relaxed); spins++)
      if (spins % kSpinsPerYield == 0) sched_yield();
  }

  std::atomic<bool> held_ = false;
  bool elided_ = false;
  [[no_unique_address]] LockOwner owner_;
};

}  // namespace hnsx::provider
