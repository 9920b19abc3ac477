// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Pieces of DMA memory that share system pages, so that a doorbell record costs 64 bytes, and a
// device page 4 KiB whatever the system's page size.
#pragma once

#include "driver/fw/bus.hpp"
#include "hw/mtt.hpp"
#include "os/mutex.hpp"
#include "util/list.hpp"

namespace hnsx::driver {

class DmaPool : os::NonMovable {
  // A bit for each piece follows it in memory, and is set while that piece is taken.
  struct Page : util::Link<> {
    u64* taken() { return reinterpret_cast<u64*>(this + 1); }

    DmaBlock block;
    u32 pieces;
    u32 free;
  };

 public:
  struct Piece : DmaSpan {
    Page* page;
  };
  using Slice = Lease<DmaPool, Piece>;

  explicit DmaPool(Bus& bus, u32 system_page_size = hw::kPageSize)
      : bus_(bus), page_size_(system_page_size) {}

  // Zeroed. Up to a device page, it is aligned to its size rounded up to a power of two.
  Result<Slice> allocate(size_t size);

  // An MTT table of 2^table_shift bytes, of which only `entries` are used.
  Result<Slice> allocate_table(u64 entries, u32 table_shift) {
    return allocate(whole_tables_ ? size_t{1} << table_shift : entries * sizeof(u64));
  }
  // Before the first table, for a device that may read all of one.
  void keep_tables_whole() { whole_tables_ = true; }

 private:
  friend Slice;

  static constexpr u32 kMinShift = 6;  // a cache line
  static constexpr u32 kMaxPageShift = 16;

  Result<Page*> new_page(size_t piece_size);
  util::List<Page>& open_pages(size_t piece_size);
  void release(const Piece& piece);

  Bus& bus_;
  const u32 page_size_;
  bool whole_tables_ = false;
  os::Mutex<DmaPool> lock_{"hnsx DMA pool"};  // guards the lists, and what the pages have free
  // For each size of piece, the pages that have a free one. Those from a whole page up are
  // empty whenever the lock is free.
  std::array<util::List<Page>, kMaxPageShift - kMinShift + 1> open_;
};

}  // namespace hnsx::driver
