// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The page table of an on-demand region; hw/paging.hpp describes the tree. It has tables only where
// there are pages.
#pragma once

#include "driver/common/counters.hpp"
#include "driver/fw/bus.hpp"
#include "hw/paging.hpp"
#include "os/memory.hpp"
#include "util/fifo.hpp"

namespace hnsx::driver {

// One lock must cover map() and unmap(), neither of which allocates.
class PageTable : os::NonMovable {
 public:
  struct Table : os::NonMovable {
    Table(DriverCounters& counted_in, DmaBlock block, os::Array<Table*> lower);
    ~Table();

    u64* entries() const { return memory->as<u64>(); }
    u64 bytes() const { return memory->size * (below ? 2 : 1); }

    DriverCounters& counters;
    DmaBlock memory;
    os::Array<Table*> below;  // owned; null at the lowest level
    u32 used = 0;
    Table* next = nullptr;
  };

  // What map() lacks, and then is given.
  struct Spare {
    bool is_lowest = false;
    os::Box<Table> table;
  };

  // What unmap() has taken out of the tree. The device may read it until it has been waited for.
  struct Removed : os::NonMovable {
    ~Removed();

    u64 pages = 0;
    util::Fifo<Table> tables;
  };

  PageTable(Bus& bus, DriverCounters& counters) : bus_(bus), counters_(counters) {}

  Errno create(u64 pages);
  u64 root() const { return root_->memory->dma; }
  u32 levels() const { return levels_; }

  // For pages that share a table. An entry of 0 changes nothing, and no right is taken away. False
  // if it must be called again after grow().
  bool map(u64 first, std::span<const u64> entries, u64 rights, Spare& spare);
  bool grow(Spare& spare);

  struct Range {
    u64 first;
    u64 end;
    void (*was_writable)(u64 entry);
    bool may_sleep;
  };
  void unmap(const Range& range, Removed& removed);

 private:
  Table* find_or_add(u64 page, Spare& spare);
  static void unmap_in(Table& table, u32 level, u64 base, const Range& range, Removed& removed);

  Bus& bus_;
  DriverCounters& counters_;
  u32 levels_ = 1;
  os::Box<Table> root_;
};

}  // namespace hnsx::driver
