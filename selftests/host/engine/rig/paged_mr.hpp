// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// An on-demand region, whose pages the test maps and unmaps as a driver would. A page is poisoned
// while it is not mapped, so ASan sees the device touch it.
#pragma once

#include <sanitizer/asan_interface.h>

#include "rig/mr.hpp"

namespace hnsx::test {

class PagedMr : os::NonMovable {
 public:
  PagedMr(Device& device, u32 size)
      : device_(device),
        pages_(div_round_up(Mr::kStart % hw::kPageSize + size, hw::kPageSize)),
        mr_(device, size, [this](hw::Mpt& mpt) {
          memory_ = pointer_at<const u64>(hr_reg_read(mpt, hw::MPT_PBL_BA));
          hr_reg_enable(mpt, hw::MPT_ON_DEMAND);
          hr_reg_enable(mpt, hw::MPT_BIND_EN);
          hr_reg_enable(mpt, hw::MPT_FLUSH_EN);
          hr_reg_write(mpt, hw::MPT_PBL_BA, dma_of(table_.data()));
          hr_reg_write(mpt, hw::MPT_PBL_SIZE, 1);
        }) {
    for (u32 page = 0; page < pages_; page++) unmap(page);
  }

  u32 pages() const { return pages_; }
  // For keys and addresses.
  const Mr* operator->() const { return &mr_; }
  const Mr& operator*() const { return mr_; }
  // For the bytes. It maps every page.
  Mr& present() {
    for (u32 page = 0; page < pages_; page++) map(page, true);
    return mr_;
  }

  void map(u32 page, bool writable) {
    ASAN_UNPOISON_MEMORY_REGION(pointer_at<void>(memory_[page]), hw::kPageSize);
    table_.at(page) |= memory_[page] | (writable ? hw::kPageFlags : hw::kPagePresent);
  }

  void unmap(u32 page) {
    table_.at(page) = 0;
    hnsx_engine_wait_for_copies(device_.engine(), mr_.key());
    ASAN_POISON_MEMORY_REGION(pointer_at<void>(memory_[page]), hw::kPageSize);
  }

  void unmap_all() {
    for (u32 page = 0; page < pages_; page++) unmap(page);
  }

  // Maps the one page that the fault is sure to need. False if it is for another region.
  bool resolve(const Fault& fault) {
    if (hr_reg_read(fault.page, hw::FAULT_KEY) != mr_.key()) return false;
    const u64 page =
        hr_reg_read(fault.page, hw::FAULT_ADDRESS) / hw::kPageSize - Mr::kStart / hw::kPageSize;
    sim::require(page < pages_, "a fault lies within its region");
    map(page, fault.writes);
    device_.answer(fault, hw::PageAnswer::Mapped);
    return true;
  }

 private:
  Device& device_;
  const u32 pages_;
  const u64* memory_ = nullptr;
  alignas(hw::kPageSize) std::array<u64, hw::kPageTableEntries> table_{};
  Mr mr_;
};

}  // namespace hnsx::test
