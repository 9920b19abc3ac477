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

  hnsx_slot_page& page_of(u32 number) const;
  u32 take();
  void give_back(u32 number);

  Mapping memory_;
  std::mutex mutex_;        // guards all below
  std::vector<u32> freed_;  // has capacity for all, so that give_back() cannot fail
  u32 first_unused_ = 0;
};

class Slot {
 public:
  explicit Slot(SlotTable& table);
  Slot(const Slot&) = delete;
  Slot& operator=(const Slot&) = delete;
  ~Slot();

  u32 number() const { return number_; }
  const hnsx_slot_page& page() const { return page_; }

  // Returns whether the engine is asleep, and must be woken. The engine clears `awake` and then
  // looks at the dirty bits once more, so either it sees ours or we see that it sleeps.
  [[nodiscard]] bool ring(u64 doorbell) const {
    __atomic_store_n(&word_, doorbell, __ATOMIC_RELEASE);
    slot_dirty_.set();
    page_dirty_.set();
    return __atomic_load_n(&awake_, __ATOMIC_SEQ_CST) == 0;
  }

  void clear() const { __atomic_store_n(&word_, 0, __ATOMIC_RELAXED); }

 private:
  class Bit {
   public:
    Bit(__u64* bitmap, u32 number) : word_(bitmap[number / 64]), mask_(u64{1} << number % 64) {}
    void set() const { __atomic_fetch_or(&word_, mask_, __ATOMIC_SEQ_CST); }

   private:
    __u64& word_;
    u64 mask_;
  };

  SlotTable& table_;
  u32 number_;
  hnsx_slot_page& page_;
  __u64& word_;
  Bit slot_dirty_;
  Bit page_dirty_;
  const __u32& awake_;
};

}  // namespace hnsx::provider
