// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include "os/non_movable.hpp"
#include "os/result.hpp"
#include "os/xarray.h"

namespace hnsx::os {

// Finds objects by number. It does not own them. Lockdep tells maps apart by `T`.
template <class T>
class XArray : NonMovable {
 public:
  XArray() { hnsx_xa_init(&map_, &kind_); }
  ~XArray() { hnsx_xa_destroy(&map_); }

  T* load(u32 index) const { return static_cast<T*>(hnsx_xa_load(&map_, index)); }
  T* find_from(u32& index) const { return static_cast<T*>(hnsx_xa_find(&map_, &index)); }

  Errno insert(u32 index, T* entry) {
    return from_kernel(hnsx_xa_insert(&map_, index, entry, true));
  }
  Errno insert_atomic(u32 index, T* entry) {
    return from_kernel(hnsx_xa_insert(&map_, index, entry, false));
  }
  T* erase(u32 index) { return static_cast<T*>(hnsx_xa_erase(&map_, index)); }

 private:
  static inline hnsx_lock_class kind_;
  mutable hnsx_xarray map_;
};

}  // namespace hnsx::os
