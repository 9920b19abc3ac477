// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The contexts of everything but QPs, as pure functions of what they describe.
#pragma once

#include <optional>

#include "driver/fw/caps.hpp"
#include "driver/memory/mtt.hpp"
#include "hw/change.hpp"
#include "hw/cqc.hpp"
#include "hw/cqe.hpp"
#include "hw/mpt.hpp"
#include "hw/srqc.hpp"

namespace hnsx::driver {

// What a page-size field holds for pages or tables of 2^shift bytes.
constexpr u32 size_code(u32 shift) { return shift - hw::kPageShift; }

hw::Eqc eq_context(u32 eqn, const EqCaps& caps, const Placement& ring);

struct CqDescription {
  u32 cqn;
  u32 depth;
  u32 ceqn;
  Placement ring;
  u64 record;
  bool timestamps = false;
  bool ignore_overrun = false;
};

hw::Cqc cq_context(const Caps& caps, const CqDescription& cq);
hw::Change<hw::Cqc> cq_move(u32 depth, const Placement& ring);

struct SrqDescription {
  u32 srqn;
  u32 pdn;
  u32 depth;
  u32 sges;
  Placement wqes;
  Placement indices;
  std::optional<u64> record;
  std::optional<u32> xrcdn;
  u32 xrc_cqn;
};

hw::Srqc srq_context(const SrqDescription& srq);
hw::Change<hw::Srqc> srq_move(u32 depth, const Placement& wqes, const Placement& indices);

struct RegionDescription {
  u64 iova;
  u64 length;
  u32 page_shift;
  u32 pages;
  Placement table;
  u32 levels = 0;  // unless 0, the table is that of an on-demand region
};

// `access` holds enum hnsx_access.
hw::Mpt dma_mr_context(u32 key, u32 pdn, u32 access);
hw::Mpt user_mr_context(u32 key, u32 pdn, u32 access, const RegionDescription& region);
hw::Mpt fast_mr_context(const Caps& caps, u32 key, u32 pdn, u32 max_pages, const Placement& table);
hw::Mpt window_context(const Caps& caps, u32 key, u32 pdn, bool type_2);

}  // namespace hnsx::driver
