// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A user's pages that hold something small for each of many queues. Each is pinned once.
#pragma once

#include "driver/memory/user_memory.hpp"
#include "os/xarray.hpp"

namespace hnsx::driver {

class SharedPages : os::NonMovable {
  struct Page;

 public:
  struct Part : DmaSpan {
    Page* page;
  };
  using Hold = Lease<SharedPages, Part>;

  SharedPages(ib_device* device, Use use) : device_(device), use_(use) {}

  // `size` is a power of two, up to a device page. An address not aligned to it is refused.
  Result<Hold> hold(u64 address, size_t size);

 private:
  friend Hold;

  Page* find(u64 number) const;
  Result<Page*> pin(u64 number);
  void release(const Part& part);

  ib_device* const device_;
  const Use use_;
  os::Mutex<SharedPages> lock_{"hnsx shared pages"};  // guards pages_, and the pages themselves
  // By the low 32 bits of the page number. Pages that agree in those form a chain, whose first
  // link stays, unpinned if need be, for as long as there are others.
  os::XArray<Page> pages_;
};

}  // namespace hnsx::driver
