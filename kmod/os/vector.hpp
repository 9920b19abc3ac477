// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A sequence on the kernel heap, whose capacity is set once so that appending cannot fail.
#pragma once

#include "os/memory.hpp"
#include "os/non_movable.hpp"
#include "os/result.hpp"

namespace hnsx::os {

template <class T>
class Vector : NonMovable {
 public:
  Vector() = default;
  ~Vector() {
    clear();
    hnsx_free(items_);
  }

  // May sleep.
  Errno reserve(u32 capacity) {
    if (capacity == 0) return Errno::Ok;
    items_ = static_cast<T*>(hnsx_alloc(capacity * sizeof(T)));
    return items_ ? Errno::Ok : Errno::NoMemory;
  }

  template <class... Args>
  T& emplace_back(Args&&... args) {
    return *new (items_ + size_++) T(std::forward<Args>(args)...);
  }

  // Newest first.
  void clear() {
    while (size_ > 0) items_[--size_].~T();
  }

  u32 size() const { return size_; }
  T& operator[](size_t index) const { return items_[index]; }
  T* begin() const { return items_; }
  T* end() const { return items_ + size_; }

 private:
  T* items_ = nullptr;
  u32 size_ = 0;
};

}  // namespace hnsx::os
