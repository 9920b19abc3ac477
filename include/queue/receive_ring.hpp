// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A QP's own receive queue. The caller posts, then updates the record or rings the doorbell.
#pragma once

#include "hw/qp_layout.hpp"
#include "queue/buffer.hpp"
#include "queue/receive_wqe.hpp"
#include "queue/window.hpp"

namespace hnsx::queue {

// Window says which lock each side needs.
template <Buffer B>
class ReceiveRing {
 public:
  // `buffer` is the QP's whole buffer; `wr_ids` has layout.rq_depth entries.
  ReceiveRing(B buffer, const hw::QpLayout& layout, bool terminated, u64* wr_ids)
      : buffer_(buffer),
        window_(layout.rq_depth, wr_ids),
        offset_(layout.rq_offset()),
        format_{layout.rq_sges, terminated} {}

  u32 producer_index() const { return window_.producer_index(); }
  u32 outstanding() const { return window_.outstanding(); }

  u32 head() const { return window_.head(); }
  std::optional<u32> oldest_slot() const { return window_.oldest_slot(); }
  u32 head_offset() const { return window_.head_slot() * format_.bytes(); }
  void keep_ids_in(u64* wr_ids) { window_.keep_ids_in(wr_ids); }

  template <Segment S>
  Posted post(u64 wr_id, std::span<const S> segments) {
    if (window_.full()) return Posted::Full;
    if (!format_.holds(segments)) return Posted::Invalid;
    const size_t offset = offset_ + window_.head_slot() * format_.bytes();
    format_.write(entry_at<hw::Sge>(buffer_, offset), segments);
    window_.push(wr_id);
    return Posted::Ok;
  }

  // Until that receive is retired.
  const hw::Sge& first_sge_in(u32 slot) const {
    return *entry_at<hw::Sge>(buffer_, offset_ + slot % window_.depth() * format_.bytes());
  }

  // Receives complete in order. Returns the wr_id.
  u64 retire_oldest() { return window_.retire_oldest(); }

  void reset() { window_.reset(); }

 private:
  B buffer_;
  Window window_;
  size_t offset_;
  ReceiveFormat format_;
};

}  // namespace hnsx::queue
