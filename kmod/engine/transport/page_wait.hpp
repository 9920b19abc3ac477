// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A QP's wait for a page of an on-demand region.
//
// The QP has one fault outstanding. Each part of it that meets an absent page stops, and all try
// again once the driver has answered. The others go on.
#pragma once

#include <atomic>

#include "engine/memory/cursor.hpp"
#include "engine/queues/event_queue.hpp"

namespace hnsx::engine {

// Except for answer(), all under the QP's lock.
class PageWait : os::NonMovable {
 public:
  // What the page is for.
  enum Part : u8 {
    Sends = 1,      // the source of the QP's own requests
    Responses = 2,  // the place for what those fetch
    Requests = 4,   // the memory that the peer's requests need
    Replies = 8,    // the source of the answer to a READ
  };

  bool holds(u8 parts) const { return (held_ & parts) != 0; }
  bool holds_any() const { return held_ != 0; }
  // So long that a sender should be told to pause.
  bool is_overdue() const;
  // So long that a sender which cannot be told should lose its packets, and not wait for ever.
  bool is_stuck() const;

  // True if the cursor has met an absent page, and the part is now held. False if it has not, or if
  // the driver has just denied that page: any fault of the cursor then stands.
  bool waits_for(const Cursor& cursor, Part part, EventSource& events) {
    return cursor.absent_page() != nullptr && hold(cursor, part, events);
  }

  // Any context. False for the answer to an earlier fault.
  bool answer(u16 token, hw::PageAnswer answer);

  // While any part is held. True if the wait is over, and none is any more.
  bool end_if_answered();
  // When to call that again though no answer comes; 0 for never.
  u64 retry_time() const;

  // The QP of this device whose copy was last held up; 0 for none.
  u32 local_sender = 0;

 private:
  // The first three are the driver's answers.
  enum class Phase : u8 { Mapped, Denied, Later, Asked };

  static u32 state_of(u16 token, Phase phase) { return u32{token} << 8 | static_cast<u8>(phase); }
  Phase phase() const { return static_cast<Phase>(state_.load(std::memory_order_acquire)); }
  u64 waited() const;
  bool hold(const Cursor& cursor, Part part, EventSource& events);

  std::atomic<u32> state_{state_of(0, Phase::Mapped)};
  // What was asked for.
  u64 page_ : 52 = 0;
  u8 writes_ : 1 = 0;
  u8 held_ : 4 = 0;
  u32 key_ = 0;
  u32 since_ = 0;  // in microseconds
};

}  // namespace hnsx::engine
