// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Where a QP's rings lie in its buffer. Provider and driver each work this out, and must agree.
#pragma once

#include "hw/mtt.hpp"
#include "hw/qpc.hpp"
#include "hw/wqe.hpp"

namespace hnsx::hw {

inline constexpr u32 kMinQueueDepth = 64;

constexpr u32 queue_depth_for(u32 entries) {
  return std::bit_ceil(std::max(entries, kMinQueueDepth));
}

// The extended SGE slots set aside for each send WQE: room for its SGEs or for its inline data.
constexpr u32 extended_sges_for(Service service, u32 max_sge, u32 max_inline) {
  const bool datagram = service == Service::Ud;
  const u32 for_sges = datagram ? std::max(max_sge, 1U) : max_sge - std::min(max_sge, kRcSgesInWqe);
  const bool fits_wqe = !datagram && max_inline <= kRcInlineInWqe;
  const auto for_inline = static_cast<u32>(fits_wqe ? 0 : div_round_up(max_inline, sizeof(Sge)));
  const u32 slots = std::max(for_sges, for_inline);
  return slots == 0 ? 0 : std::bit_ceil(slots);
}

constexpr u32 extended_ring_depth(u32 sq_depth, u32 slots_per_wqe) {
  return slots_per_wqe == 0 ? 0 : std::max<u32>(sq_depth * slots_per_wqe, kPageSize / sizeof(Sge));
}

// SQ, extended SGEs, RQ, each padded to a device page. Every count is a power of two, or 0 for a
// ring that is absent.
struct QpLayout {
  u32 sq_depth;
  u32 sge_depth;
  u32 rq_depth;
  u32 rq_sges;

  constexpr u64 sq_bytes() const { return round_up(sq_depth * sizeof(SendWqe), kPageSize); }
  constexpr u64 sge_bytes() const { return round_up(sge_depth * sizeof(Sge), kPageSize); }
  constexpr u64 rq_bytes() const { return round_up(sizeof(Sge) * rq_depth * rq_sges, kPageSize); }

  constexpr u64 sge_offset() const { return sq_bytes(); }
  constexpr u64 rq_offset() const { return sge_offset() + sge_bytes(); }
  constexpr u64 bytes() const { return rq_offset() + rq_bytes(); }
};

}  // namespace hnsx::hw
