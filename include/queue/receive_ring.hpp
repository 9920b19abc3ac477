// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A QP's own receive queue. The caller posts, then updates the record or rings the doorbell.
#pragma once

#include "hw/qp_layout.hpp"
#include "queue/buffer.hpp"
#include "queue/pending.hpp"
#include "queue/receive_wqe.hpp"

namespace hnsx::queue {

// PendingRequests says which lock each side needs.
template <Buffer B>
class ReceiveRing {
 public:
  // `buffer` is the QP's whole buffer; `wr_ids` has layout.rq_depth entries.
  ReceiveRing(B buffer, const hw::QpLayout& layout, bool terminated, u64* wr_ids)
      : buffer_(buffer),
        pending_(layout.rq_depth, wr_ids),
        offset_(layout.rq_offset()),
        format_{layout.rq_sges, terminated} {}

  u32 producer_index() const { return pending_.producer_index(); }
  u32 outstanding() const { return pending_.outstanding(); }

  u32 head() const { return pending_.head(); }
  std::optional<u32> oldest_slot() const { return pending_.oldest_slot(); }
  u32 head_offset() const { return pending_.head_slot() * format_.bytes(); }
  void keep_entries_in(B buffer) { buffer_ = buffer; }
  void keep_ids_in(u64* wr_ids) { pending_.keep_ids_in(wr_ids); }

  template <Segment S>
  Posted post(u64 wr_id, std::span<const S> segments) {
    if (pending_.full()) return Posted::Full;
    if (!format_.holds(segments)) return Posted::Invalid;
    const size_t offset = offset_ + pending_.head_slot() * format_.bytes();
    format_.write(entry_at<hw::Sge>(buffer_, offset), segments);
    pending_.push(wr_id);
    return Posted::Ok;
  }

  // Until that receive is retired.
  std::span<const hw::Sge> wqe_in(u32 slot) const {
    return {entry_at<hw::Sge>(buffer_, offset_ + slot % pending_.depth() * format_.bytes()),
            format_.sges};
  }

  // Receives complete in order. Returns the wr_id.
  u64 retire_oldest() { return pending_.retire_oldest(); }
  // For a CQ that may have dropped the completions of earlier ones.
  u64 retire_through(u32 wqe_index) { return pending_.retire_through(wqe_index); }

  void reset() { pending_.reset(); }

 private:
  B buffer_;
  PendingRequests pending_;
  size_t offset_;
  ReceiveFormat format_;
};

}  // namespace hnsx::queue
