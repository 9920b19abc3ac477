// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A shared receive queue: WQE slots, which complete in any order, and a ring of their numbers.
#pragma once

#include "hw/doorbell.hpp"
#include "queue/buffer.hpp"
#include "queue/receive_wqe.hpp"

namespace hnsx::queue {

// One lock must cover both post() and retire(). The index ring cannot overflow, since each entry
// that the device has yet to read stands for a slot in use.
template <Buffer B>
class SharedReceiveRing {
 public:
  // `wr_ids` has `depth` entries, which need no initial value.
  SharedReceiveRing(B wqes, B indices, u32 depth, ReceiveFormat format, u64* wr_ids)
      : wqes_(wqes), indices_(indices), wr_ids_(wr_ids), format_(format), depth_(depth) {}

  u32 producer_index() const { return head_ & hw::kProducerIndexMask; }

  template <Segment S>
  Posted post(u64 wr_id, std::span<const S> segments) {
    if (last_freed_ == kNoSlot && first_unused_ == depth_) return Posted::Full;
    if (!format_.holds(segments)) return Posted::Invalid;
    const u32 slot = take_slot();
    wr_ids_[slot] = wr_id;
    format_.write(wqe_in(slot), segments);
    slot_at(head_++) = slot;
    return Posted::Ok;
  }

  // Until that receive is retired.
  std::span<const hw::Sge> sges_in(u32 wqe_index) const {
    return {wqe_in(wqe_index & (depth_ - 1)), format_.sges};
  }

  // Frees the slot that a CQE names, and returns its wr_id.
  u64 retire(u32 wqe_index) {
    const u32 slot = wqe_index & (depth_ - 1);
    const u64 wr_id = wr_ids_[slot];
    wr_ids_[slot] = last_freed_;
    last_freed_ = slot;
    return wr_id;
  }

  // A deeper ring in which the device can go on from where this one is, with all that it holds.
  SharedReceiveRing successor(B wqes, B indices, u32 depth, u64* wr_ids) const {
    SharedReceiveRing next = *this;
    next.wqes_ = wqes;
    next.indices_ = indices;
    next.wr_ids_ = wr_ids;
    next.depth_ = depth;
    for (u32 slot = 0; slot < first_unused_; slot++) {
      __builtin_memcpy(next.wqe_in(slot), wqe_in(slot), format_.bytes());
      wr_ids[slot] = wr_ids_[slot];
    }
    for (u32 index = head_ - depth_; index != head_; index++) next.slot_at(index) = slot_at(index);
    return next;
  }

  // The receives that have not been retired.
  u32 outstanding() const {
    u32 count = first_unused_;
    for (u32 slot = last_freed_; slot != kNoSlot; slot = static_cast<u32>(wr_ids_[slot])) count--;
    return count;
  }

 private:
  static constexpr u32 kNoSlot = ~0U;

  hw::Sge* wqe_in(u32 slot) const { return entry_at<hw::Sge>(wqes_, slot * format_.bytes()); }
  u32& slot_at(u32 index) const {
    return *entry_at<u32>(indices_, (index & (depth_ - 1)) * sizeof(u32));
  }

  u32 take_slot() {
    if (last_freed_ == kNoSlot) return first_unused_++;
    const u32 slot = last_freed_;
    last_freed_ = static_cast<u32>(wr_ids_[slot]);
    return slot;
  }

  B wqes_;
  B indices_;
  u64* wr_ids_;  // of a freed slot: the slot that was freed before it
  ReceiveFormat format_;
  u32 depth_;
  u32 head_ = 0;
  u32 last_freed_ = kNoSlot;
  u32 first_unused_ = 0;
};

}  // namespace hnsx::queue
