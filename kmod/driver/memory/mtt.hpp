// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The translation table of one buffer or region; hw/mtt.hpp describes the tree.
#pragma once

#include "driver/memory/dma_pool.hpp"
#include "os/vector.hpp"

namespace hnsx::driver {

// Consecutive pages that are equally far from the root.
struct MttRun {
  u32 pages = 0;
  u32 hops = 1;
};

struct MttShape {
  // The fewest hops that keep each table within a device page. One page needs no table at all.
  static constexpr MttShape for_region(u32 pages) {
    u32 hops = pages > 1 ? 1 : 0;
    while (hops < 3 && hw::root_entries(pages, hops, hw::kPageShift) > entries_in(hw::kPageShift))
      hops++;
    return {{{{pages, hops}}}};
  }

  static constexpr u64 entries_in(u32 table_shift) {
    return u64{1} << (table_shift - hw::kMttEntryShift);
  }

  constexpr u64 root_entries(u32 table_shift) const {
    u64 entries = 0;
    for (const MttRun& run : runs) entries += hw::root_entries(run.pages, run.hops, table_shift);
    return entries;
  }

  // log2 of the smallest table size for which the root is one table.
  constexpr u32 table_shift() const {
    u32 shift = hw::kPageShift;
    while (root_entries(shift) > entries_in(shift)) shift++;
    return shift;
  }

  // A QP's SQ, extended SGEs and RQ. Everything else has one; so has a shape with 0 hops.
  std::array<MttRun, 3> runs;
};

// What a context needs to know of one run.
struct Placement {
  u64 root;
  u32 table_shift;
  u32 hops;  // 0 for a run with no pages
  u64 first_page;
  u64 next_page;  // 0 if there is only one
};

class Mtt : os::NonMovable {
 public:
  // Builds the tables. The caller then fills in the pages.
  Errno build(DmaPool& pool, const MttShape& shape);

  u64 root() const { return root_ ? root_->dma : only_page_; }
  // The DMA address of a page; they are numbered across the runs.
  u64& page(u32 index);
  Placement placement(u32 run = 0);

 private:
  // How many tables of a run are `height` hops above its pages.
  u32 tables_at(const MttRun& run, u32 height) const;
  u32 tables_of(const MttRun& run) const;
  Errno build_run(DmaPool& pool, const MttRun& run, u64* root);

  MttShape shape_{};
  u32 table_shift_ = hw::kPageShift;
  u64 only_page_ = 0;  // with 0 hops
  DmaPool::Slice root_;
  os::Vector<DmaPool::Slice> tables_;  // run by run; in each, from the lowest level up
};

}  // namespace hnsx::driver
