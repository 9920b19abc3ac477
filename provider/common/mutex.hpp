// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A std::mutex that can assert that it is held.
#pragma once

#include <mutex>

#include "common/lock_owner.hpp"

namespace hnsx::provider {

class Mutex {
 public:
  void lock() {
    mutex_.lock();
    owner_.set();
  }

  bool try_lock() {
    if (!mutex_.try_lock()) return false;
    owner_.set();
    return true;
  }

  void unlock() {
    owner_.clear();
    mutex_.unlock();
  }

  void assert_held() const { owner_.assert_is_caller(); }

 private:
  std::mutex mutex_;
  [[no_unique_address]] LockOwner owner_;
};

}  // namespace hnsx::provider
