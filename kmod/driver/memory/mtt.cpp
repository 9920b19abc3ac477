// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "driver/memory/mtt.hpp"

#include "driver/common/try.hpp"

namespace hnsx::driver {

u32 Mtt::tables_at(const MttRun& run, u32 height) const {
  return hw::root_entries(run.pages, height + 1, table_shift_);
}

u32 Mtt::tables_of(const MttRun& run) const {
  u32 tables = 0;
  for (u32 height = 1; height < run.hops; height++) tables += tables_at(run, height);
  return tables;
}

Errno Mtt::build(DmaPool& pool, const MttShape& shape) {
  shape_ = shape;
  table_shift_ = shape.table_shift();
  if (shape.runs[0].hops == 0) return Errno::Ok;

  u32 tables = 0;
  for (const MttRun& run : shape.runs) tables += tables_of(run);
  RETURN_IF_FAILED(tables_.reserve(tables));
  ASSIGN_OR_RETURN(root_, pool.allocate_table(shape.root_entries(table_shift_), table_shift_));

  u64* root = root_->as<u64>();
  for (const MttRun& run : shape.runs) {
    RETURN_IF_FAILED(build_run(pool, run, root));
    root += hw::root_entries(run.pages, run.hops, table_shift_);
  }
  return Errno::Ok;
}

Errno Mtt::build_run(DmaPool& pool, const MttRun& run, u64* root) {
  const u64 fan_out = MttShape::entries_in(table_shift_);
  u32 unlinked = tables_.size();
  const auto link = [&](u64* table, u64 entries) {
    for (u64 i = 0; i < entries; i++) table[i] = tables_[unlinked++]->dma;
  };

  for (u32 height = 1; height < run.hops; height++) {
    for (u64 left = tables_at(run, height - 1); left > 0;) {
      const u64 entries = std::min(left, fan_out);
      auto table = pool.allocate_table(entries, table_shift_);
      if (!table) return table.error();
      if (height > 1) link((*table)->as<u64>(), entries);
      tables_.emplace_back(table.take());
      left -= entries;
    }
  }
  link(root, tables_.size() - unlinked);
  return Errno::Ok;
}

u64& Mtt::page(u32 index) {
  if (!root_) return only_page_;
  const MttRun* run = shape_.runs.data();
  u64* root = root_->as<u64>();
  u32 first_table = 0;
  for (; index >= run->pages; run++) {
    index -= run->pages;
    root += hw::root_entries(run->pages, run->hops, table_shift_);
    first_table += tables_of(*run);
  }
  if (run->hops == 1) return root[index];
  const u64 fan_out = MttShape::entries_in(table_shift_);
  return tables_[first_table + index / fan_out]->as<u64>()[index % fan_out];
}

Placement Mtt::placement(u32 run) {
  Placement placement{.root = root(), .table_shift = table_shift_};
  const auto [pages, hops] = shape_.runs[run];
  if (pages == 0) return placement;

  u32 first = 0;
  for (u32 earlier = 0; earlier < run; earlier++) first += shape_.runs[earlier].pages;
  placement.hops = hops;
  placement.first_page = page(first);
  if (pages > 1) placement.next_page = page(first + 1);
  return placement;
}

}  // namespace hnsx::driver
