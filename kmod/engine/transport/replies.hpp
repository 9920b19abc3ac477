// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A responder's answers to its latest READs and atomics: to be sent, and kept to be sent again.
//
// A reply takes memory only until it has been sent. What outlives it is one short entry in the
// history, from which it is made again if the request is repeated. The history is allocated at the
// first such request. All this happens in softirq and is charged to nobody, so a QP never has more
// than kMaxReads of either.
#pragma once

#include "engine/common/limits.hpp"
#include "engine/queues/blocks.h"
#include "engine/transport/endpoint.hpp"
#include "engine/transport/wire.hpp"

namespace hnsx::engine {

class Replies {
 public:
  ~Replies() {
    while (pending()) hnsx_free(std::exchange(oldest_, oldest_->newer));
  }

  // Whether one more fits without forgetting an answer that was never sent in full.
  bool has_room() const { return !oldest_ || oldest_->slot != next_slot_ || !oldest_->owed; }
  bool pending() const { return oldest_ != nullptr; }

  // These three are false if memory is short, and have then changed nothing.
  // For the request that takes the packets [first, end).
  [[nodiscard]] bool add_read(const Header& request, u64 first, u64 end, u32 msn, u32 pd);
  // For a request whose reply carries nothing.
  [[nodiscard]] bool add_empty(const Header& request, u64 packet, u32 msn) {
    return add(request, packet, msn) != nullptr;
  }
  // `run` executes the atomic and gives the original value. It is called only once there is room to
  // keep that.
  template <class Run>
  [[nodiscard]] bool add_atomic(const Header& request, u64 packet, u32 msn, Run run) {
    Reply* const reply = add(request, packet, msn);
    if (reply) keep_original(*reply, request.dma_length, run());
    return reply != nullptr;
  }

  // Answers a duplicate, which may ask for any part of a READ. An atomic is not run again. A
  // request is ignored if it is too old to be remembered, or if memory is short: it will come once
  // more.
  void repeat(const Header& request, u64 first, u64 end, u32 msn, u32 mtu);

  // While any is pending.
  u64 next_packet(u32 mtu) const { return oldest_->next_packet(oldest_->next_range(), mtu); }

  struct Unreadable {
    u64 sequence;
    hw::Reason reason;
  };

  // Sends what is pending, oldest first, while the wire has room. If a READ's memory went away
  // before it was answered, drops all that is pending and gives the packet that could not be sent.
  std::optional<Unreadable> transmit(Endpoint& endpoint, Wire& wire, Budget& budget);

 private:
  // A range of a READ's responses that is being sent.
  struct Range {
    Segment memory;
    u32 first;  // the packet that `memory` starts in, counted from the reply's first
    u32 sent;   // bytes of `memory`
  };

  // One range may be repeated while the first transmission, or another repeat, is under way.
  enum : u8 { kMain, kExtra, kRanges };

  struct Reply {
    u64 next_packet(u32 range, u32 mtu) const {
      return first +
             (request == Operation::Read ? ranges[range].first + ranges[range].sent / mtu : 0);
    }
    u32 next_range() const { return pending[kExtra] ? kExtra : kMain; }

    Reply* newer;
    u64 first;
    union {
      std::array<Range, kRanges> ranges;
      AtomicValue original;
    };
    u32 msn;
    u32 pd;
    Operation request;
    Ecn ecn;
    u8 slot;    // of its entry in the history
    u8 width;   // of a wide atomic
    bool owed;  // the main range has never been sent in full
    std::array<bool, kRanges> pending;
  };

  struct Entry {
    u32 packets() const { return request == Operation::Read ? read.packets : 1; }

    u32 psn : 24;
    Operation request : 8;  // Send, which needs no reply, while the entry is unused
    union {
      struct {
        u32 packets;
        u32 pd;
      } read;
      std::array<u32, 2> original;  // of a plain atomic
      u32 width;                    // of a wide one
    };
  };

  struct History {
    std::array<Entry, kMaxReads> entries;
  };
  // Takes the other's place at the first wide atomic.
  struct WideHistory : History {
    std::array<AtomicValue, kMaxReads> originals;
  };
  static_assert(sizeof(Reply) <= HNSX_BLOCK_BYTES);
  static_assert(sizeof(History) <= 192, "one of kmalloc's sizes");

  struct Outcome {
    bool sent;
    hw::Reason fault = hw::Reason::None;  // with neither, it is to be tried again
  };

  Reply* add(const Header& request, u64 first, u32 msn);
  bool make_history_for(Operation request);
  AtomicValue& wide_original(u32 slot) const {
    return static_cast<WideHistory&>(*history_).originals[slot];
  }
  void keep_original(Reply& reply, u32 width, const AtomicValue& original);
  std::optional<u32> find_slot(Operation request, u64 first, u64 end) const;
  Reply* recall(u32 slot, u64 first, u32 msn);
  void drop_oldest() { hnsx_block_give(std::exchange(oldest_, oldest_->newer)); }

  static Outcome send_next(Reply& reply, u32 range, Endpoint& endpoint, Wire& wire, Budget& budget);
  static Outcome send_read_response(const Reply& reply, Range& range, Header& header,
                                    Endpoint& endpoint, Wire& wire, Budget& budget);

  os::Box<History> history_;
  Reply* oldest_ = nullptr;  // owns the list of those that are pending, at most one for each entry
  u8 next_slot_ = 0;         // which holds the oldest entry
  bool is_history_wide_ = false;
};

}  // namespace hnsx::engine
