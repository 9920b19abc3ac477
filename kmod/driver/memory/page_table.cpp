// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "driver/memory/page_table.hpp"

#include "os/cpu.h"

namespace hnsx::driver {

namespace {

// The device reads the entries meanwhile.
void store(u64& entry, u64 value) {
  std::atomic_ref(entry).store(value, std::memory_order_release);
}

}  // namespace

PageTable::Table::Table(DriverCounters& counted_in, DmaBlock block, os::Array<Table*> lower)
    : counters(counted_in), memory(std::move(block)), below(std::move(lower)) {
  counters.add(Counter::OdpTableBytes, bytes());
}

PageTable::Table::~Table() {
  counters.subtract(Counter::OdpTableBytes, bytes());
  for (u32 index = 0; below && used != 0 && index < hw::kPageTableEntries; index++)
    if (below[index]) os::Delete{}(below[index]);
}

PageTable::Removed::~Removed() {
  while (Table* table = tables.pop()) os::Delete{}(table);
}

Errno PageTable::create(u64 pages) {
  while ((pages - 1) >> levels_ * hw::kPageTableShift != 0) levels_++;
  Spare spare{.is_lowest = levels_ == 1, .table = {}};
  if (!grow(spare)) return Errno::NoMemory;
  root_ = std::move(spare.table);
  return Errno::Ok;
}

bool PageTable::grow(Spare& spare) {
  Result<DmaBlock> block = bus_.allocate(hw::kPageTableEntries * sizeof(u64));
  os::Array<Table*> below;
  if (!spare.is_lowest) below = os::make_array<Table*>(hw::kPageTableEntries);
  if (!block || (!spare.is_lowest && !below)) return false;
  spare.table = os::make<Table>(counters_, block.take(), std::move(below));
  return spare.table != nullptr;
}

PageTable::Table* PageTable::find_or_add(u64 page, Spare& spare) {
  Table* table = root_.get();
  for (u32 level = levels_; level > 1; level--) {
    const u32 index = hw::index_in_table(page, level);
    if (table->below[index] == nullptr) {
      spare.is_lowest = level == 2;
      if (!spare.table || spare.is_lowest != !spare.table->below) return nullptr;
      store(table->entries()[index], spare.table->memory->dma);
      table->below[index] = spare.table.release();
      table->used++;
    }
    table = table->below[index];
  }
  return table;
}

bool PageTable::map(u64 first, std::span<const u64> entries, u64 rights, Spare& spare) {
  if (std::ranges::none_of(entries, std::identity{})) return true;
  Table* const table = find_or_add(first, spare);
  if (table == nullptr) return false;

  u64* slot = table->entries() + hw::index_in_table(first, 1);
  u32 added = 0;
  for (const u64 entry : entries) {
    added += *slot == 0 && entry != 0;
    if (entry != 0) store(*slot, (entry & (~hw::kPageFlags | rights)) | (*slot & hw::kPageFlags));
    slot++;
  }
  table->used += added;
  counters_.add(Counter::OdpPages, added);
  return true;
}

void PageTable::unmap(const Range& range, Removed& removed) {
  if (range.first < range.end) unmap_in(*root_, levels_, 0, range, removed);
  counters_.subtract(Counter::OdpPages, removed.pages);
}

// `base` is the first page under the table, which the range overlaps. It recurses once for each
// level. NOLINTNEXTLINE(misc-no-recursion)
void PageTable::unmap_in(Table& table, u32 level, u64 base, const Range& range, Removed& removed) {
  const u32 shift = (level - 1) * hw::kPageTableShift;
  const u64 last = std::min<u64>((range.end - 1 - base) >> shift, hw::kPageTableEntries - 1);
  for (u64 index = (std::max(range.first, base) - base) >> shift; index <= last && table.used != 0;
       index++) {
    u64& entry = table.entries()[index];
    if (entry == 0) continue;
    if (level == 1) {
      if (entry & hw::kPageWritable) range.was_writable(entry & ~hw::kPageFlags);
      removed.pages++;
    } else {
      unmap_in(*table.below[index], level - 1, base + (index << shift), range, removed);
      if (range.may_sleep) hnsx_cpu_offer();
      if (table.below[index]->used != 0) continue;
      removed.tables.push(std::exchange(table.below[index], nullptr));
    }
    store(entry, 0);
    table.used--;
  }
}

}  // namespace hnsx::driver
