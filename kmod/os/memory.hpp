// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Owning pointers into the kernel heap. An empty one means that memory was short.
#pragma once

#include <memory>
#include <new>
#include <utility>

#include "os/memory.h"

namespace hnsx::os {

struct Delete {
  template <class T>
  void operator()(T* object) const {
    object->~T();
    hnsx_free(object);
  }
};

template <class T>
using Box = std::unique_ptr<T, Delete>;

template <class T>
using Array = std::unique_ptr<T[], Delete>;

template <class T, class... Args>
Box<T> construct_in(void* memory, Args&&... args) {
  return Box<T>(memory ? new (memory) T(std::forward<Args>(args)...) : nullptr);
}

// May sleep.
template <class T, class... Args>
Box<T> make(Args&&... args) {
  return construct_in<T>(hnsx_alloc(sizeof(T)), std::forward<Args>(args)...);
}

template <class T, class... Args>
Box<T> make_atomic(Args&&... args) {
  return construct_in<T>(hnsx_alloc_atomic(sizeof(T)), std::forward<Args>(args)...);
}

// Zeroed. May sleep.
template <class T>
Array<T> make_array(u32 count) {
  static_assert(std::is_trivial_v<T>);
  // NOLINTNEXTLINE(bugprone-sizeof-expression): T may well be a pointer
  return Array<T>(static_cast<T*>(hnsx_alloc(count * sizeof(T))));
}

}  // namespace hnsx::os
