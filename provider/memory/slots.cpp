// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "memory/slots.hpp"

#include <cerrno>

#include "common/error.hpp"

namespace hnsx::provider {

static_assert(sizeof(hnsx_slot_page) == HNSX_SLOT_PAGE_SIZE);

hnsx_slot_page& SlotTable::page_of(u32 number) const {
  auto* pages = reinterpret_cast<hnsx_slot_page*>(memory_.data() + HNSX_SLOT_PAGE_SIZE);
  return pages[number / HNSX_SLOTS_PER_PAGE];
}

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

Slot::Slot(SlotTable& table)
    : table_(table),
      number_(table.take()),
      page_(table.page_of(number_)),
      word_(page_.slots[number_ % HNSX_SLOTS_PER_PAGE]),
      slot_dirty_(page_.dirty, number_ % HNSX_SLOTS_PER_PAGE),
      page_dirty_(table.root().dirty_pages, number_ / HNSX_SLOTS_PER_PAGE),
      awake_(table.root().awake) {}

Slot::~Slot() {
  clear();
  table_.give_back(number_);
}

}  // namespace hnsx::provider
