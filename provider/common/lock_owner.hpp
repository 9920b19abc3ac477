// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Which thread holds a lock, for assertions. Only the tests define HNSX_CHECK_LOCKS; elsewhere this
// is no code at all.
#pragma once

#include <atomic>
#include <cassert>
#include <thread>

namespace hnsx::provider {

class LockOwner {
 public:
#ifdef HNSX_CHECK_LOCKS
  void set() { thread_.store(std::this_thread::get_id(), std::memory_order_relaxed); }
  void clear() { thread_.store({}, std::memory_order_relaxed); }
  void assert_is_caller() const {
    assert(thread_.load(std::memory_order_relaxed) == std::this_thread::get_id());
  }

 private:
  std::atomic<std::thread::id> thread_{};
#else
  void set() {}
  void clear() {}
  void assert_is_caller() const {}
#endif
};

}  // namespace hnsx::provider
