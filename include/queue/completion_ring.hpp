// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The consumer's side of a completion queue. The caller holds the CQ's lock throughout, and after
// pop() or remove_if() updates the record or rings the doorbell.
#pragma once

#include "hw/cqe.hpp"
#include "hw/doorbell.hpp"
#include "hw/ownership.hpp"
#include "queue/buffer.hpp"

namespace hnsx::queue {

template <Buffer B>
class CompletionRing {
 public:
  // The buffer starts out zeroed.
  CompletionRing(B buffer, u32 depth, u32 cqe_size)
      : buffer_(buffer), depth_(depth), cqe_size_(cqe_size) {}

  u32 depth() const { return depth_; }
  u32 consumer_index() const { return tail_ & hw::kCqIndexMask; }

  // The oldest completion, or null. It stays valid until the device learns of its pop().
  const hw::Cqe* peek() const { return is_published(tail_) ? &entry(tail_) : nullptr; }
  // Of the same, in a ring of 64-byte entries.
  const hw::CqeData& peek_data() const { return hw::data_after(entry(tail_)); }
  const hw::CqeTimes& peek_times() const { return hw::times_after(entry(tail_)); }
  void pop() { tail_++; }

  u32 unpolled() const {
    u32 count = 0;
    while (count < depth_ && is_published(tail_ + count)) count++;
    return count;
  }

  // An empty ring in `buffer`, in which the device can go on from where this one is.
  CompletionRing successor(B buffer, u32 depth) const {
    CompletionRing next(buffer, depth, cqe_size_);
    next.tail_ = tail_;
    for (u32 index = tail_; index != tail_ + depth; index++)
      if (!hw::owner_at(index, depth)) hr_reg_enable(next.entry(index), hw::CQE_OWNER);
    return next;
  }

  // For a resize, once the device has switched to `next`: copies the unpolled entries there.
  void move_into(CompletionRing next) {
    for (u32 index = tail_, end = tail_ + unpolled(); index != end; index++)
      next.put(index, entry(index));
    *this = next;
  }

  // Drops the completions that `doomed` picks, asking once about each, and keeps the others in
  // order. They close up towards the newest, since the device may be writing beyond it.
  template <std::predicate<const hw::Cqe&> Predicate>
  u32 remove_if(Predicate doomed) {
    const u32 end = tail_ + unpolled();

    u32 removed = 0;
    for (u32 index = end; index-- != tail_;) {
      if (doomed(entry(index)))
        removed++;
      else if (removed > 0)
        put(index + removed, entry(index));
    }
    tail_ += removed;
    return removed;
  }

 private:
  hw::Cqe& entry(u32 index) const {
    return *entry_at<hw::Cqe>(buffer_, size_t{index & (depth_ - 1)} * cqe_size_);
  }

  void put(u32 index, hw::Cqe& from) const {
    if (cqe_size_ > sizeof(from)) hw::times_after(entry(index)) = hw::times_after(from);
    hw::publish(entry(index), from, hw::CQE_OWNER, index, depth_);
  }

  bool is_published(u32 index) const {
    return hw::is_published(entry(index), hw::CQE_OWNER, index, depth_);
  }

  B buffer_;
  u32 depth_;
  u32 cqe_size_;
  u32 tail_ = 0;
};

}  // namespace hnsx::queue
