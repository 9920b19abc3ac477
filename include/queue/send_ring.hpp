// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A send queue. The caller begins a WQE (send_wqe.hpp), posts it here, and rings the doorbell.
#pragma once

#include "hw/atomics.hpp"
#include "hw/ownership.hpp"
#include "queue/extended_ring.hpp"
#include "queue/pending.hpp"
#include "queue/request.hpp"
#include "queue/send_wqe.hpp"

namespace hnsx::queue {

// The layout must have hw::extended_sges_for() these for each WQE.
struct SendLimits {
  hw::Service service;
  u32 max_sge;
  u32 max_inline;
};

using DirectWqe = std::array<u64, sizeof(hw::SendWqe) / sizeof(u64)>;

// PendingRequests says which lock each side needs.
template <Buffer B>
class SendRing {
 public:
  // `buffer` is the QP's whole buffer; `wr_ids` has layout.sq_depth entries.
  SendRing(B buffer, const hw::QpLayout& layout, const SendLimits& limits, u64* wr_ids)
      : buffer_(buffer),
        pending_(layout.sq_depth, wr_ids),
        extended_(layout),
        max_sge_(limits.max_sge),
        max_inline_(limits.max_inline),
        datagram_(limits.service == hw::Service::Ud) {}

  u32 producer_index() const { return pending_.producer_index(); }
  u32 outstanding() const { return pending_.outstanding(); }

  bool is_full() const { return pending_.full(); }

  u32 head() const { return pending_.head(); }
  std::optional<u32> oldest_slot() const { return pending_.oldest_slot(); }
  u32 head_offset() const { return pending_.head_slot() * sizeof(hw::SendWqe); }
  u32 extended_head_offset() const { return extended_.head_slot() * sizeof(hw::Sge); }
  void keep_entries_in(B buffer) { buffer_ = buffer; }
  void keep_ids_in(u64* wr_ids) { pending_.keep_ids_in(wr_ids); }

  // Silicon takes no more inline data than the path MTU. Never above the limit it was built with.
  void set_max_inline(u32 bytes) { max_inline_ = bytes; }

  // The device gathers (or, for a READ, scatters) the payload through `segments`.
  template <Segment S>
  Posted post(hw::SendWqe& wqe, u64 wr_id, std::span<const S> segments) {
    if (pending_.full()) return Posted::Full;
    if (segments.size() > max_sge_) return Posted::Invalid;
    const u64 length = total_length(segments);
    if (length > hw::kMaxMessageSize) return Posted::Invalid;

    hr_reg_write(wqe, hw::WQE_MSG_LEN, length);
    hr_reg_write(wqe, hw::WQE_MSG_START_SGE_IDX, extended_.head_slot());
    const u32 in_wqe = datagram_ ? 0 : hw::kRcSgesInWqe;
    u32 count = 0;
    for (const S& segment : segments) {
      if (segment.length == 0) continue;
      if (count < in_wqe)
        put_sge(wqe, count, encode(segment));
      else
        extended_.append(buffer_, encode(segment));
      count++;
    }
    hr_reg_write(wqe, hw::WQE_SGE_NUM, count);
    return push(wqe, wr_id);
  }

  // The same for one segment of a legal length other than 0, on a connected QP.
  template <Segment S>
  Posted post_one(hw::SendWqe wqe, u64 wr_id, const S& segment) {
    if (pending_.full()) return Posted::Full;
    hr_reg_write(wqe, hw::WQE_MSG_LEN, segment.length);
    hr_reg_write(wqe, hw::WQE_MSG_START_SGE_IDX, extended_.head_slot());
    hr_reg_write(wqe, hw::WQE_SGE_NUM, 1);
    put_sge(wqe, 0, encode(segment));
    return push(wqe, wr_id);
  }

  // The payload is copied now, from CPU addresses; the keys are ignored. For SEND and WRITE only.
  template <Segment S>
  Posted post_inline(hw::SendWqe& wqe, u64 wr_id, std::span<const S> segments) {
    if (pending_.full()) return Posted::Full;
    if (segments.size() > max_sge_) return Posted::Invalid;
    const u64 length = total_length(segments);
    if (length > max_inline_) return Posted::Invalid;

    hr_reg_enable(wqe, hw::WQE_INLINE);
    hr_reg_write(wqe, hw::WQE_MSG_LEN, length);
    hr_reg_write(wqe, hw::WQE_MSG_START_SGE_IDX, extended_.head_slot());
    if (length > (datagram_ ? hw::kUdInlineInWqe : hw::kRcInlineInWqe))
      put_inline_in_extended_ring(wqe, segments, length);
    else if (datagram_)
      put_inline_in_spare_bits(wqe, segments);
    else
      gather(payload_of(wqe), segments);
    return push(wqe, wr_id);
  }

  // The operands take the place of the second SGE, so the result goes to exactly one.
  template <Segment S>
  Posted post_atomic(hw::SendWqe& wqe, u64 wr_id, std::span<const S> segments) {
    if (segments.size() != 1 || segments[0].length != hw::kPlainAtomicBytes) return Posted::Invalid;
    return post(wqe, wr_id, segments);
  }

  // The operands are as long as `result`, and are copied now. An addition has no `compare`.
  template <Segment S>
  Posted post_wide_atomic(hw::SendWqe& wqe, u64 wr_id, const S& result, const u8* swap_add,
                          const u8* compare) {
    static constexpr u8 kZeroes[hw::kWidestAtomicBytes]{};
    const u32 width = result.length;
    if (pending_.full()) return Posted::Full;
    if (!hw::is_wide_atomic(width) || hw::kRcSgesInWqe + 2 * width / sizeof(hw::Sge) > max_sge_)
      return Posted::Invalid;

    hr_reg_write(wqe, hw::WQE_MSG_LEN, width);
    hr_reg_write(wqe, hw::WQE_SGE_NUM, 1);
    hr_reg_write(wqe, hw::WQE_MSG_START_SGE_IDX, extended_.head_slot());
    put_sge(wqe, 0, encode(result));
    extended_.append(buffer_, swap_add, width);
    extended_.append(buffer_, compare ? compare : kZeroes, width);
    return push(wqe, wr_id);
  }

  // For a WQE with no payload, all of whose fields the caller has filled in.
  Posted post_as_is(const hw::SendWqe& wqe, u64 wr_id) {
    return pending_.full() ? Posted::Full : push(wqe, wr_id);
  }

  // Makes the newest WQE a direct one, and gives the words that the device must be sent.
  DirectWqe newest_as_direct(u32 service_level) {
    hw::SendWqe& wqe = wqe_in((pending_.head() - 1) & (pending_.depth() - 1));
    hr_reg_write(wqe, hw::DWQE_SL_L, service_level & hw::DWQE_SL_L.max);
    hr_reg_write(wqe, hw::DWQE_SL_H, service_level >> hw::DWQE_SL_L.width);
    hr_reg_write(wqe, hw::DWQE_PI, producer_index());
    hr_reg_enable(wqe, hw::DWQE_FLAG);
    return std::bit_cast<DirectWqe>(wqe);
  }

  // For taking back requests that no doorbell has announced.
  struct Mark {
    u32 head;
    ExtendedRing extended;
  };

  Mark mark() const { return {pending_.head(), extended_}; }

  void roll_back(const Mark& mark) {
    disown(mark.head, pending_.head());
    pending_.roll_back(mark.head);
    extended_ = mark.extended;
  }

  // A completion also retires the unsignalled requests before it. Returns its wr_id.
  u64 retire(u32 wqe_index) { return pending_.retire_through(wqe_index); }

  // The device must have let go of the ring. Old owner bits would pass for those of the first lap.
  void reset() {
    if (pending_.head() == 0) return;
    rewind();
    disown_entries();
  }

  // As reset(), for a ring that has no memory at present.
  void rewind() {
    pending_.reset();
    extended_.reset();
  }

  // Marks the whole lap ahead as not yet posted, whatever the memory held.
  void disown_entries() { disown(pending_.head(), pending_.head() + pending_.depth()); }

  // For pages that go back to a pool: no WQE in them names this QP any more.
  void untag_entries() {
    for (u32 slot = 0; slot < pending_.depth(); slot++) hw::tag_with_qpn(wqe_in(slot), 0);
  }

 private:
  void disown(u32 first, u32 end) {
    const u32 depth = pending_.depth();
    for (u32 index = first; index != end; index++)
      hr_reg_write(wqe_in(index & (depth - 1)), hw::WQE_OWNER, !hw::owner_at(index, depth));
  }

  static u8* payload_of(hw::SendWqe& wqe) {
    return reinterpret_cast<u8*>(wqe.words) + hw::kRcPayloadOffset;
  }

  template <Segment S>
  static const u8* bytes_of(const S& segment) {
    return pointer_at<const u8>(segment.addr);
  }

  template <Segment S>
  static void gather(void* destination, std::span<const S> segments) {
    auto* next = static_cast<u8*>(destination);
    for (const S& segment : segments) {
      if (segment.length == 0) continue;
      __builtin_memcpy(next, bytes_of(segment), segment.length);
      next += segment.length;
    }
  }

  static void put_sge(hw::SendWqe& wqe, u32 position, const hw::Sge& sge) {
    __builtin_memcpy(payload_of(wqe) + position * sizeof(sge), &sge, sizeof(sge));
  }

  template <Segment S>
  static void put_inline_in_spare_bits(hw::SendWqe& wqe, std::span<const S> segments) {
    u64 data = 0;
    gather(&data, segments);
    hr_reg_write(wqe, hw::UD_WQE_INLINE_15_0, data & 0xffff);
    hr_reg_write(wqe, hw::UD_WQE_INLINE_23_16, data >> 16 & 0xff);
    hr_reg_write(wqe, hw::UD_WQE_INLINE_47_24, data >> 24 & 0xffffff);
    hr_reg_write(wqe, hw::UD_WQE_INLINE_63_48, data >> 48);
  }

  template <Segment S>
  void put_inline_in_extended_ring(hw::SendWqe& wqe, std::span<const S> segments, u64 length) {
    hr_reg_enable(wqe, hw::WQE_INL_TYPE);
    hr_reg_write(wqe, hw::WQE_SGE_NUM, div_round_up(length, sizeof(hw::Sge)));
    for (const S& segment : segments) extended_.append(buffer_, bytes_of(segment), segment.length);
    extended_.pad_to_slot();
  }

  hw::SendWqe& wqe_in(u32 slot) const {
    return *entry_at<hw::SendWqe>(buffer_, slot * sizeof(hw::SendWqe));
  }

  // The wr_id goes first: a device that watches owner bits may complete the WQE at once.
  Posted push(const hw::SendWqe& wqe, u64 wr_id) {
    hw::SendWqe& slot = wqe_in(pending_.head_slot());
    const u32 index = pending_.head();
    pending_.push(wr_id);
    hw::publish(slot, wqe, hw::WQE_OWNER, index, pending_.depth());
    return Posted::Ok;
  }

  B buffer_;
  PendingRequests pending_;
  ExtendedRing extended_;
  u32 max_sge_;
  u32 max_inline_;
  bool datagram_;
};

}  // namespace hnsx::queue
