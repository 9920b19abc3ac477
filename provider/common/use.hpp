// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Counting the users of objects that the kernel does not know.
#pragma once

#include <atomic>

namespace hnsx::provider {

// The base of an object that only the provider can keep from being destroyed too soon.
class Used {
 public:
  bool is_in_use() const { return users_ > 0; }

 private:
  template <class>
  friend class Use;

  std::atomic<unsigned> users_ = 0;
};

// May be null.
template <class T>
class Use {
 public:
  explicit Use(T* object) : object_(object) {
    if (object_) object_->users_++;
  }
  Use(const Use&) = delete;
  Use& operator=(const Use&) = delete;
  ~Use() {
    if (object_) object_->users_--;
  }

  explicit operator bool() const { return object_ != nullptr; }
  T* get() const { return object_; }
  T* operator->() const { return object_; }

 private:
  T* const object_;
};

}  // namespace hnsx::provider
