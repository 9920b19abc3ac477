// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "memory/slots.hpp"

#include <cerrno>

#include "common/error.hpp"

namespace hnsx::provider {

static_assert(sizeof(hnsx_slot_page) == HNSX_SLOT_PAGE_SIZE);

u32 SlotTable::take() {
  const std::lock_guard guard(mutex_);
  if (!freed_.empty()) {
    const u32 number = freed_.back();
    freed_.pop_back();
    return number;
  }
  if (first_unused_ == HNSX_SLOT_PAGES * HNSX_SLOTS_PER_PAGE) fail(ENOMEM);
  freed_.reserve(std::bit_ceil(first_unused_ + 1));
  return first_unused_++;
}

void SlotTable::give_back(u32 number) {
  const std::lock_guard guard(mutex_);
  freed_.push_back(number);
}

Slot::~Slot() {
  clear();
  table_.give_back(number());
}

}  // namespace hnsx::provider
