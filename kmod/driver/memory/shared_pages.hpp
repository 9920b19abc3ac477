// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A user's pages that hold something small for each of many queues. Each is pinned once.
#pragma once

#include "driver/memory/user_memory.hpp"
#include "os/xarray.hpp"

namespace hnsx::driver {

class SharedPages : os::NonMovable {
  struct Page {
    SharedPages* owner;
    u64 number;
    UserMemory memory;
    DmaSpan span;
    u32 holds;
    Page* next;
  };

 public:
  // A place in a page, which stays pinned meanwhile. A QP has three, so it is kept small.
  class Hold {
   public:
    Hold() = default;
    Hold(Page& page, u32 offset) : page_(&page), offset_(offset) {}

    explicit operator bool() const { return page_ != nullptr; }
    u64 dma() const { return page_->span.dma + offset_; }
    template <class T>
    T* as() const {
      return static_cast<T*>(static_cast<void*>(page_->span.as<u8>() + offset_));
    }

   private:
    struct Release {
      void operator()(Page* page) const { page->owner->release(page); }
    };

    std::unique_ptr<Page, Release> page_;
    u32 offset_ = 0;
  };

  SharedPages(ib_device* device, Use use) : device_(device), use_(use) {}

  // `size` is a power of two, up to a device page. An address not aligned to it is refused.
  Result<Hold> hold(u64 address, size_t size);

 private:
  Page* find(u64 number) const;
  Result<Page*> pin(u64 number);
  void release(Page* page);

  ib_device* const device_;
  const Use use_;
  os::Mutex<SharedPages> lock_{"hnsx shared pages"};  // guards pages_, and the pages themselves
  // By the low 32 bits of the page number. Pages that agree in those form a chain, whose first
  // link stays, unpinned if need be, for as long as there are others.
  os::XArray<Page> pages_;
};

}  // namespace hnsx::driver
