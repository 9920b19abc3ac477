// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A range of the calling process's memory, pinned for the device.
#pragma once

#include <memory>

#include "driver/memory/mtt.hpp"
#include "os/umem.h"

namespace hnsx::driver {

// What the device does with the memory.
enum class Use : u8 { Read, Write };

class UserMemory {
 public:
  static Result<UserMemory> pin(ib_device* device, u64 address, u64 length, Use use) {
    ib_umem* umem;
    if (const int error = hnsx_umem_get(device, address, length, use == Use::Write, &umem))
      return from_kernel(error);
    UserMemory memory;
    memory.umem_.reset(umem);
    return memory;
  }

  u64 best_page_size(u64 sizes, u64 iova) {
    return hnsx_umem_best_page_size(umem_.get(), sizes, iova);
  }

  // table.page() has an entry for each page of that size that the range touches.
  template <class Table>
  void list_pages(u64 page_size, Table& table) const {
    struct Cursor {
      Table& table;
      u32 next;
    } cursor{table, 0};
    const auto visit = [](void* arg, u64 dma) {
      auto& [table, next] = *static_cast<Cursor*>(arg);
      table.page(next++) = dma;
    };
    hnsx_umem_visit_pages(umem_.get(), page_size, visit, &cursor);
  }

  DmaSpan first_page() const {
    DmaSpan page{.size = hnsx_system_page_size()};
    page.cpu = hnsx_umem_first_page(umem_.get(), &page.dma);
    return page;
  }

 private:
  struct Release {
    void operator()(ib_umem* umem) const { hnsx_umem_release(umem); }
  };

  std::unique_ptr<ib_umem, Release> umem_;
};

}  // namespace hnsx::driver
