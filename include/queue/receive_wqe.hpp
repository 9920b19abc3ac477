// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The receive WQE, which RQs and SRQs share.
#pragma once

#include "queue/request.hpp"

namespace hnsx::queue {

struct ReceiveFormat {
  // The smallest WQE that holds `max_sge` segments.
  static constexpr ReceiveFormat holding(u32 max_sge, bool terminated) {
    return {std::bit_ceil(std::max(max_sge, 1U) + (terminated ? 1 : 0)), terminated};
  }

  constexpr u32 max_sge() const { return sges - (terminated ? 1 : 0); }
  constexpr size_t bytes() const { return sges * sizeof(hw::Sge); }

  template <Segment S>
  constexpr bool holds(std::span<const S> segments) const {
    return segments.size() <= max_sge();
  }

  template <Segment S>
  void write(hw::Sge* wqe, std::span<const S> segments) const {
    hw::Sge* next = wqe;
    for (const S& segment : segments)
      if (segment.length != 0) *next++ = encode(segment);
    if (terminated) {
      *next = {};
      hr_reg_write(*next, hw::SGE_LEN, hw::kEndOfListLength);
    } else {
      std::fill(next, wqe + sges, hw::Sge{});
    }
  }

  u32 sges;         // a power of two
  bool terminated;  // hip08: one of them is kept to end the list
};

}  // namespace hnsx::queue
