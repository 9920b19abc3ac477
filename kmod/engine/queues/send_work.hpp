// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The engine's checked copy of one send WQE. It exists only while the work is in flight.
#pragma once

#include "engine/common/traits.hpp"
#include "engine/memory/cursor.hpp"
#include "hw/atomics.hpp"
#include "hw/cqe.hpp"
#include "hw/qpc.hpp"
#include "os/memory.hpp"

namespace hnsx::engine {

struct ExtendedSges {
  PagedBuffer ring;
  u32 depth;  // 0: the QP has none

  const hw::Sge& operator[](u32 index) const {
    return ring.at<const hw::Sge>((index & (depth - 1)) * sizeof(hw::Sge));
  }
};

// Its segments and any wide operands, or its inline data, follow it in memory.
class SendWork : os::NonMovable {
 public:
  // Empty only if memory is short: a malformed WQE gives work whose status says what is wrong.
  static os::Box<SendWork> copy_of(const hw::SendWqe& shared, const ExtendedSges& extended,
                                   hw::Service service, WqeLimits limits);

  // Those from EmptyResponse on are answered by more than an ACK.
  enum class Kind : u8 { Unknown, Local, Message, EmptyResponse, Read, Atomic };

  explicit SendWork(const hw::SendWqe& shared);

  // A quicker way to delete it, with bottom halves off.
  void recycle();

  hw::WqeOpcode opcode() const { return hr_reg_read(wqe, hw::WQE_OPCODE); }
  bool ok() const { return status == hw::CqeStatus::Success; }
  void fail(hw::CqeStatus new_status, hw::Reason why) {
    status = new_status;
    reason = why;
  }
  bool is_done_before(u64 packet) const { return ok() && started && end <= packet; }
  bool is_fenced() const { return hr_reg_read(wqe, hw::WQE_FENCE) || hr_reg_read(wqe, hw::WQE_SO); }
  bool is_local() const { return kind_ == Kind::Local; }
  bool is_atomic() const { return kind_ == Kind::Atomic; }
  bool is_wide_atomic() const { return is_atomic() && hw::is_wide_atomic(length); }
  bool fetches() const { return kind_ >= Kind::Read; }
  bool has_empty_response() const { return kind_ == Kind::EmptyResponse; }
  bool expects_response() const { return kind_ >= Kind::EmptyResponse; }
  bool uses_region_of(u32 key) const;

  // The local buffer, from `offset` on.
  Cursor payload(const Domain& domain, u32 offset);

  u8* operands() { return trailer() + segment_count_ * sizeof(Segment); }

  const hw::SendWqe wqe;
  SendWork* next = nullptr;
  u32 length = 0;
  u16 trailer_bytes = 0;
  hw::CqeStatus status = hw::CqeStatus::Success;

  // The requester's: whether it has begun the work, and the packets [first, end) that it takes.
  bool started = false;
  u64 first = 0;
  u64 end = 0;

  hw::Reason reason = hw::Reason::None;  // unless it is ok

 private:
  u8* trailer() { return reinterpret_cast<u8*>(this + 1); }
  std::span<const Segment> segments() const {
    return {reinterpret_cast<const Segment*>(this + 1), segment_count_};
  }

  void copy_segments(u32 count, const ExtendedSges& extended, hw::Service service);
  void copy_inline(u32 bytes, const ExtendedSges& extended, hw::Service service);
  void copy_extended(u8* to, u32 bytes, const ExtendedSges& extended) const;

  Kind kind_ = Kind::Unknown;
  u32 segment_count_ = 0;
};

}  // namespace hnsx::engine
