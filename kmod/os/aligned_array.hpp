// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// An array whose elements keep their alignment, so that each can have cache lines of its own.
#pragma once

#include <algorithm>
#include <bit>
#include <span>

#include "os/memory.hpp"
#include "os/non_movable.hpp"

namespace hnsx::os {

inline constexpr size_t kCacheLine = 64;

template <class T>
class AlignedArray : NonMovable {
 public:
  ~AlignedArray() {
    std::ranges::destroy(elements_);
    hnsx_free(elements_.data());
  }

  // Once; may sleep. `make` gives the element for an index. False if memory is short.
  template <class Make>
  bool create(u32 count, Make make) {
    // The kernel aligns blocks whose size is a power of two.
    auto* const first = static_cast<T*>(hnsx_alloc(std::bit_ceil(count * sizeof(T))));
    if (first == nullptr) return false;
    for (u32 index = 0; index < count; index++) new (first + index) T(make(index));
    elements_ = {first, count};
    return true;
  }
  bool create(u32 count) {
    return create(count, [](u32) { return T(); });
  }

  u32 size() const { return elements_.size(); }
  T& operator[](u32 index) const { return elements_[index]; }

 private:
  std::span<T> elements_;
};

}  // namespace hnsx::os
