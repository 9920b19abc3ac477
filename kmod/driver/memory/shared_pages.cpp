// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "driver/memory/shared_pages.hpp"

#include "driver/common/try.hpp"
#include "os/memory.hpp"

namespace hnsx::driver {

Result<SharedPages::Hold> SharedPages::hold(u64 address, size_t size) {
  if (address % size != 0) return Errno::Invalid;
  const u64 number = address / hnsx_system_page_size();
  const u64 offset = address % hnsx_system_page_size();

  const os::MutexGuard guard(lock_);
  Page* page = find(number);
  if (!page) ASSIGN_OR_RETURN(page, pin(number));
  page->holds++;
  return Hold(*page, offset);
}

SharedPages::Page* SharedPages::find(u64 number) const {
  Page* page = pages_.load(static_cast<u32>(number));
  while (page && (page->number != number || page->holds == 0)) page = page->next;
  return page;
}

Result<SharedPages::Page*> SharedPages::pin(u64 number) {
  auto page = os::make<Page>();
  if (!page) return Errno::NoMemory;
  const u64 size = hnsx_system_page_size();
  page->owner = this;
  page->number = number;
  ASSIGN_OR_RETURN(page->memory, UserMemory::pin(device_, number * size, size, use_));
  page->span = page->memory.first_page();

  if (Page* const first = pages_.load(static_cast<u32>(number)))
    page->next = std::exchange(first->next, page.get());
  else
    RETURN_IF_FAILED(pages_.insert(static_cast<u32>(number), page.get()));
  return page.release();
}

void SharedPages::release(Page* page) {
  const os::MutexGuard guard(lock_);
  if (--page->holds > 0) return;
  page->memory = {};

  const auto key = static_cast<u32>(page->number);
  Page* const first = pages_.load(key);
  if (page != first) {
    Page* before = first;
    while (before->next != page) before = before->next;
    before->next = page->next;
    os::Delete{}(page);
  }
  if (first->holds == 0 && !first->next) os::Delete{}(pages_.erase(key));
}

}  // namespace hnsx::driver
