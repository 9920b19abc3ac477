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
        page_shift_(hw::kPageShift + page_size),
        page_bytes_(1U << page_shift_) {}

  u64 page_bytes() const { return page_bytes_; }

  // Where the next buffer of a shared root starts, when this one is `bytes` long.
  u64 root_after(u64 bytes) const {
    const u64 pages = div_round_up(bytes, page_bytes());
    return root_ + hw::root_entries(pages, hops_, table_shift_) * sizeof(u64);
  }

  // As many of the `limit` bytes from `offset` as are sure to be contiguous. The caller has
  // checked the bounds.
  std::span<u8> run(u64 offset, u64 limit) const {
    if (hops_ == 0) return {translate<u8>(root_ + offset), limit};
    const u64 page = offset >> page_shift_;
    const u64 address = hops_ == 1 ? translate<const u64>(root_)[page] : walk_to(page);
    const u64 within = offset & (page_bytes() - 1);
    return {translate<u8>(address + within), std::min(limit, page_bytes() - within)};
  }

  // The same in the tree of hw/paging.hpp, with a hop for each level. Empty if the page is absent.
  [[gnu::noinline]] std::span<u8> run_if_present(u64 offset, u64 limit, bool writes) const {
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
  [[gnu::noinline]] u64 walk_to(u64 page) const {
    u64 address = root_;
    for (u32 hops = hops_; hops > 0; hops--) {
      const u32 shift = hw::root_entry_shift(hops, table_shift_);
      address = translate<const u64>(address)[page >> shift];
      page &= (u64{1} << shift) - 1;
    }
    return address;
  }

  u64 root_ = 0;
  u8 hops_ = 0;
  u8 table_shift_ = hw::kPageShift;
  u8 page_shift_ = hw::kPageShift;
  u32 page_bytes_ = hw::kPageSize;
};

}  // namespace hnsx::engine
