// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The engine's copy of one receive WQE.
#pragma once

#include "engine/memory/region.hpp"

namespace hnsx::engine {

inline Segment read_segment(const hw::Sge& shared) {
  const hw::Sge sge = snapshot(shared);
  return {hr_reg_read(sge, hw::SGE_ADDR), hr_reg_read(sge, hw::SGE_LEN),
          hr_reg_read(sge, hw::SGE_LKEY)};
}

struct ReceiveWork {
  std::span<Segment> room;  // for as many as a WQE can have
  u32 segment_count;
  u32 slot;
  u64 capacity;

  std::span<const Segment> segments() const { return room.first(segment_count); }

  void copy_from(const PagedBuffer& ring, u32 sges_per_wqe, u32 wqe_slot) {
    const auto* sges = &ring.at<const hw::Sge>(sizeof(hw::Sge) * sges_per_wqe * wqe_slot);
    slot = wqe_slot;
    capacity = 0;
    for (segment_count = 0; segment_count < sges_per_wqe; segment_count++) {
      const Segment segment = read_segment(sges[segment_count]);
      if (segment.length == 0 || (segment.length == hw::kEndOfListLength && segment.key == 0))
        break;
      room[segment_count] = segment;
      capacity += segment.length;
    }
  }
};

}  // namespace hnsx::engine
