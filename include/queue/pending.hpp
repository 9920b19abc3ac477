// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The requests of a work queue that are posted and not yet polled.
#pragma once

#include <optional>

#include "hw/doorbell.hpp"

namespace hnsx::queue {

// The head belongs to whoever holds the queue's lock and the tail to whoever holds its CQ's, so
// posting and polling need no lock in common. reset() needs both. Without the queue's lock, head()
// and outstanding() are hints.
class PendingRequests {
 public:
  // `wr_ids` has `depth` entries, which need no initial value. A depth of 0 is always full.
  PendingRequests(u32 depth, u64* wr_ids) : wr_ids_(wr_ids), depth_(depth) {}

  u32 depth() const { return depth_; }
  u32 head() const { return __atomic_load_n(&head_, __ATOMIC_RELAXED); }
  u32 head_slot() const { return head_ & (depth_ - 1); }
  u32 producer_index() const { return head_ & hw::kProducerIndexMask; }

  // Acquire: the poller has read a slot's wr_id before the slot is used again.
  u32 outstanding() const { return head() - __atomic_load_n(&tail_, __ATOMIC_ACQUIRE); }
  bool full() const { return outstanding() >= depth_; }

  // Under the CQ's lock. The acquire pairs with push(), for a poller that has no CQE to go by.
  std::optional<u32> oldest_slot() const {
    if (__atomic_load_n(&head_, __ATOMIC_ACQUIRE) == tail_) return std::nullopt;
    return tail_ & (depth_ - 1);
  }

  void push(u64 wr_id) {
    wr_ids_[head_slot()] = wr_id;
    __atomic_store_n(&head_, head_ + 1, __ATOMIC_RELEASE);
  }

  void roll_back(u32 head) { __atomic_store_n(&head_, head, __ATOMIC_RELAXED); }

  // Only while nothing is outstanding. Null will do until the next push().
  void keep_ids_in(u64* wr_ids) { wr_ids_ = wr_ids; }

  // Retires the oldest request, and returns its wr_id.
  u64 retire_oldest() { return retire_through(tail_); }

  // Retires the request in `slot` and all that are older, and returns its wr_id.
  u64 retire_through(u32 slot) {
    const u32 mask = depth_ - 1;
    const u64 wr_id = wr_ids_[slot & mask];
    __atomic_store_n(&tail_, tail_ + ((slot - tail_) & mask) + 1, __ATOMIC_RELEASE);
    return wr_id;
  }

  void reset() { head_ = tail_ = 0; }

 private:
  u64* wr_ids_;
  u32 depth_;
  u32 head_ = 0;
  u32 tail_ = 0;
};

}  // namespace hnsx::queue
