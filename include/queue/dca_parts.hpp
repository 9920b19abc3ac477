// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Which pages of a QP's buffer make up the parts that DCA attaches.
#pragma once

#include "hw/qp_layout.hpp"
#include "uapi/hnsx-abi.h"

namespace hnsx::queue {

struct PageRange {
  constexpr u32 count() const { return end - first; }
  constexpr u64 bytes() const { return u64{count()} * hw::kPageSize; }

  u32 first;
  u32 end;
};

// `parts` holds enum hnsx_dca_parts.
constexpr PageRange pages_of(const hw::QpLayout& layout, u32 parts) {
  const u64 start = parts & HNSX_DCA_SEND ? 0 : layout.rq_offset();
  const u64 end = parts & HNSX_DCA_RECEIVE ? layout.bytes() : layout.rq_offset();
  return {static_cast<u32>(start / hw::kPageSize), static_cast<u32>(end / hw::kPageSize)};
}

}  // namespace hnsx::queue
