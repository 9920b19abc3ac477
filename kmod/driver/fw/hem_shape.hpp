// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The geometry of HEM, the host memory in which the device keeps its contexts.
//
// Entries fill chunks. Between the device's root slots and the chunks lie `hops` levels of
// tables. Level 0 is what a root slot points to, so the chunks are level `hops`.
#pragma once

#include <algorithm>

#include "hw/mtt.hpp"

namespace hnsx::driver {

struct HemShape {
  static constexpr u32 kMaxHops = 2;
  static constexpr u32 kTableShift = hw::kPageShift;
  static constexpr u32 kFanOutShift = kTableShift - hw::kMttEntryShift;
  static constexpr u32 kMaxChunkShift = hw::kPageShift + 15;

  // The shape with the smallest chunks that holds `objects`, if any does. A chunk fills at least a
  // system page, since DMA memory comes in those.
  static constexpr HemShape holding(u32 objects, u32 entry_size, u32 hops, u32 root_slots,
                                    u32 page_shift = hw::kPageShift) {
    const HemShape smallest{entry_size, page_shift, hops, root_slots};
    for (HemShape shape = smallest; shape.chunk_shift <= kMaxChunkShift; shape.chunk_shift++)
      if (shape.holds(objects)) return shape;
    return smallest;
  }

  // For entries whose addresses the device is given one by one. Eight to a chunk waste little.
  static constexpr HemShape flat(u32 entry_size, u32 page_shift = hw::kPageShift) {
    return {entry_size, std::max(page_shift, log2_ceil(8 * entry_size)), 0, ~0U};
  }

  constexpr u32 entries_per_chunk() const { return (1U << chunk_shift) / entry_size; }

  constexpr bool holds(u32 objects) const {
    return entry_size != 0 && node_of(objects - 1, 0) < root_slots;
  }

  // Which of the tables or chunks of a level lies above the object.
  constexpr u32 node_of(u32 object, u32 level) const {
    return object / entries_per_chunk() >> ((hops - level) * kFanOutShift);
  }

  // Which entry of the table above points to that node.
  constexpr u32 slot_of(u32 object, u32 level) const {
    return node_of(object, level) % (1U << kFanOutShift);
  }

  constexpr u32 offset_of(u32 object) const { return object % entries_per_chunk() * entry_size; }
  constexpr u32 bytes_at(u32 level) const {
    return 1U << (level == hops ? chunk_shift : kTableShift);
  }

  u32 entry_size;
  u32 chunk_shift;
  u32 hops;
  u32 root_slots;
};

}  // namespace hnsx::driver
