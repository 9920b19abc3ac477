// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The only place where the engine turns a DMA address into a pointer.
#pragma once

#include "hw/types.hpp"

namespace hnsx::engine {

// 0 while there is no DMA device, since DMA addresses are then kernel addresses. The test mode
// that has one uses physical addresses, which lie at a fixed distance from those.
inline constinit u64 dma_offset = 0;

template <class T>
T* translate(u64 dma) {
  return pointer_at<T>(dma + dma_offset);
}

// Copies memory that a user may be rewriting, so that what gets checked is what gets used.
template <class T>
T snapshot(const T& shared) {
  T copy = shared;
  asm volatile("" : "+m"(copy));
  return copy;
}

}  // namespace hnsx::engine
