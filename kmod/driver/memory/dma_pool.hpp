// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Small pieces of DMA memory that share pages, so that an idle queue's table costs 64 bytes.
#pragma once

#include "driver/fw/bus.hpp"
#include "hw/mtt.hpp"
#include "os/mutex.hpp"
#include "util/list.hpp"

namespace hnsx::driver {

class DmaPool : os::NonMovable {
  struct Page : util::Link<> {
    DmaBlock block;
    u64 all;   // a bit for each piece
    u64 free;  // likewise
  };

 public:
  struct Piece : DmaSpan {
    Page* page;
  };
  using Slice = Lease<DmaPool, Piece>;

  explicit DmaPool(Bus& bus) : bus_(bus) {}

  // Zeroed. Up to a device page, it is aligned to its size rounded up to a power of two.
  Result<Slice> allocate(size_t size);

 private:
  friend Slice;

  // A cache line, which also makes the pieces of a page fit the bits of one word.
  static constexpr u32 kMinShift = 6;

  Result<Page*> new_page(size_t piece_size);
  util::List<Page>& open_pages(size_t piece_size);
  void release(const Piece& piece);

  Bus& bus_;
  os::Mutex<DmaPool> lock_{"hnsx DMA pool"};  // guards the lists, and the pages' free bits
  // For each size of piece, the pages that have a free one. The last list serves all sizes from a
  // whole page up, and is empty whenever the lock is free.
  std::array<util::List<Page>, hw::kPageShift - kMinShift + 1> open_;
};

}  // namespace hnsx::driver
