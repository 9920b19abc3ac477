// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A buffer as a context describes it: the root of a translation table, and the table's shape.
#pragma once

#include <span>

#include "engine/memory/dma.hpp"
#include "hw/mtt.hpp"
#include "hw/paging.hpp"

namespace hnsx::engine {

class PagedBuffer {
 public:
  PagedBuffer() = default;

  // The sizes are as page-size fields hold them.
  PagedBuffer(u64 root, u32 hops, u32 table_size, u32 page_size)
      : root_(root),
        hops_(hops),
        table_shift_(hw::kPageShift + table_size),
        page_shift_(hw::kPageShift + page_size) {}

  u64 page_bytes() const { return u64{1} << page_shift_; }

  // Where the next buffer of a shared root starts, when this one is `bytes` long.
  u64 root_after(u64 bytes) const {
    const u64 pages = div_round_up(bytes, page_bytes());
    return root_ + hw::root_entries(pages, hops_, table_shift_) * sizeof(u64);
  }

  // As many of the `limit` bytes from `offset` as are sure to be contiguous. The caller has
  // checked the bounds.
  std::span<u8> run(u64 offset, u64 limit) const {
    if (hops_ == 0) return {translate<u8>(root_ + offset), limit};
    u64 page = offset >> page_shift_;
    u64 table = root_;
    for (u32 hops = hops_; hops > 1; hops--) {
      const u32 shift = hw::root_entry_shift(hops, table_shift_);
      table = translate<const u64>(table)[page >> shift];
      page &= (u64{1} << shift) - 1;
    }
    const u64 address = translate<const u64>(table)[page];
    const u64 within = offset & (page_bytes() - 1);
    return {translate<u8>(address + within), std::min(limit, page_bytes() - within)};
  }

  // The same in the tree of hw/paging.hpp, with a hop for each level. Empty if the page is absent.
  std::span<u8> run_if_present(u64 offset, u64 limit, bool writes) const {
    u64 entry = root_;
    for (u32 level = hops_; level > 0 && entry != 0; level--) {
      const u32 index = hw::index_in_table(offset >> page_shift_, level);
      entry = __atomic_load_n(translate<const u64>(entry) + index, __ATOMIC_SEQ_CST);
    }
    if ((entry & (writes ? hw::kPageWritable : hw::kPagePresent)) == 0) return {};
    const u64 within = offset & (page_bytes() - 1);
    return {translate<u8>((entry & ~hw::kPageFlags) + within),
            std::min(limit, page_bytes() - within)};
  }

  // A ring entry. Its size is a power of two, so it never straddles pages.
  template <class T>
  T& at(u64 offset) const {
    return *reinterpret_cast<T*>(run(offset, sizeof(T)).data());
  }

 private:
  u64 root_ = 0;
  u8 hops_ = 0;
  u8 table_shift_ = hw::kPageShift;
  u8 page_shift_ = hw::kPageShift;
};

}  // namespace hnsx::engine
