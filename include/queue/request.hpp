// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What posting a send and posting a receive have in common.
#pragma once

#include <concepts>
#include <span>

#include "hw/wqe.hpp"

namespace hnsx::queue {

// The values are the errnos that verbs prescribes. A refused request leaves the ring as it was.
enum class [[nodiscard]] Posted : int{Ok = 0, Full = 12, Invalid = 22};

// ibv_sge, ib_sge, or anything like them.
template <class S>
concept Segment = requires(const S segment) {
  { segment.addr } -> std::convertible_to<u64>;
  { segment.length } -> std::convertible_to<u32>;
  { segment.lkey } -> std::convertible_to<u32>;
};

template <Segment S>
constexpr u64 total_length(std::span<const S> segments) {
  u64 length = 0;
  for (const S& segment : segments) length += segment.length;
  return length;
}

template <Segment S>
constexpr hw::Sge encode(const S& segment) {
  hw::Sge sge{};
  hr_reg_write(sge, hw::SGE_LEN, segment.length);
  hr_reg_write(sge, hw::SGE_LKEY, segment.lkey);
  hr_reg_write(sge, hw::SGE_ADDR, segment.addr);
  return sge;
}

}  // namespace hnsx::queue
