// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Doorbell slots, through which the software engine hears of sends. hnsx-abi.h has the protocol.
#pragma once

#include <mutex>
#include <vector>

#include "memory/mapping.hpp"
#include "uapi/hnsx-abi.h"

namespace hnsx::provider {

class SlotTable {
 public:
  // Address space for the root and every page. A page takes memory once a slot in it is used.
  SlotTable() : memory_(Mapping::anonymous(size_t{1 + HNSX_SLOT_PAGES} * HNSX_SLOT_PAGE_SIZE)) {}

  hnsx_slot_root& root() const { return *reinterpret_cast<hnsx_slot_root*>(memory_.data()); }

 private:
  friend class Slot;

  hnsx_slot_page& page(u32 number) const {
    return reinterpret_cast<hnsx_slot_page*>(memory_.data() + HNSX_SLOT_PAGE_SIZE)[number];
  }
  u32 take();
  void give_back(u32 number);

  Mapping memory_;
  std::mutex mutex_;        // guards all below
  std::vector<u32> freed_;  // has capacity for all, so that give_back() cannot fail
  u32 first_unused_ = 0;
};

class Slot {
 public:
  explicit Slot(SlotTable& table) : Slot(table, table.take()) {}
  Slot(const Slot&) = delete;
  Slot& operator=(const Slot&) = delete;
  ~Slot();

  u32 number() const { return page_number_ * HNSX_SLOTS_PER_PAGE + index_; }
  hnsx_slot_page& page() const { return table_.page(page_number_); }

  // Returns whether the engine is asleep, and must be woken. The engine clears `awake` and then
  // looks at the dirty bits once more, so either it sees ours or we see that it sleeps.
  [[nodiscard]] bool ring(u64 doorbell) const {
    hnsx_slot_root& root = table_.root();
    hnsx_slot_page& own = page();
    __atomic_store_n(&own.slots[index_], doorbell, __ATOMIC_RELEASE);
    set_bit(own.dirty, index_);
    set_bit(root.dirty_pages, page_number_);
    return __atomic_load_n(&root.awake, __ATOMIC_SEQ_CST) == 0;
  }

  void clear() const { __atomic_store_n(&page().slots[index_], 0, __ATOMIC_RELAXED); }

 private:
  static void set_bit(__u64* bitmap, u32 number) {
    __atomic_fetch_or(&bitmap[number / 64], u64{1} << number % 64, __ATOMIC_SEQ_CST);
  }

  Slot(SlotTable& table, u32 number)
      : table_(table),
        page_number_(number / HNSX_SLOTS_PER_PAGE),
        index_(number % HNSX_SLOTS_PER_PAGE) {}

  SlotTable& table_;
  const u32 page_number_;
  const u32 index_;
};

}  // namespace hnsx::provider
