// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The ring of 16-byte slots that holds the SGEs and inline data for which a send WQE has no room.
#pragma once

#include "hw/qp_layout.hpp"
#include "queue/buffer.hpp"

namespace hnsx::queue {

// It needs no tail: it has room for the largest share of every WQE that the SQ can hold.
class ExtendedRing {
 public:
  explicit ExtendedRing(const hw::QpLayout& layout)
      : offset_(static_cast<u32>(layout.sge_offset())),
        byte_mask_(layout.sge_depth * kSlotSize - 1) {}

  u32 head_slot() const { return head_ / kSlotSize; }

  template <Buffer B>
  void append(const B& buffer, const hw::Sge& sge) {
    *entry_at<hw::Sge>(buffer, offset_ + head_) = sge;
    advance(kSlotSize);
  }

  // The ring is a whole number of pages, so stopping at each page's end also stops at its own.
  template <Buffer B>
  void append(const B& buffer, const u8* bytes, u32 length) {
    while (length > 0) {
      const u32 piece = std::min<u32>(length, hw::kPageSize - head_ % hw::kPageSize);
      __builtin_memcpy(buffer.at(offset_ + head_), bytes, piece);
      advance(piece);
      bytes += piece;
      length -= piece;
    }
  }

  void pad_to_slot() { advance(-head_ % kSlotSize); }
  void reset() { head_ = 0; }

 private:
  static constexpr u32 kSlotSize = sizeof(hw::Sge);

  void advance(u32 bytes) { head_ = (head_ + bytes) & byte_mask_; }

  u32 offset_;
  u32 byte_mask_;
  u32 head_ = 0;  // in bytes
};

}  // namespace hnsx::queue
