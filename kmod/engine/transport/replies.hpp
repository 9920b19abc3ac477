// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A responder's answers to its latest READs and atomics: to be sent, and kept to be sent again.
#pragma once

#include "engine/common/limits.hpp"
#include "engine/transport/endpoint.hpp"
#include "engine/transport/wire.hpp"

namespace hnsx::engine {

class Replies {
 public:
  // `table` is the QP's TRRL, which the driver provides on the way to RTR.
  void keep_at(u64 table);

  // Whether one more fits without forgetting an answer that was never sent in full.
  bool has_room() const { return !ring_[added_ % kMaxReads].owed; }
  bool pending() const { return pending_ != 0; }

  // For the request that takes the packets [first, end).
  void add_read(const Header& request, u64 first, u64 end, u32 msn, u32 pd);
  void add_atomic(const Header& request, u64 packet, u32 msn, const AtomicValue& original);

  // Answers a duplicate, which may ask for any part of a READ. An atomic is not run again, and a
  // request that is too old to be remembered is ignored.
  void repeat(const Header& request, u64 first, u64 end, u32 mtu);

  // While any is pending.
  u64 next_packet(u32 mtu) const;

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

    u64 first;
    union {
      std::array<Range, kRanges> ranges;
      AtomicValue original;
    };
    u32 packets;
    u32 msn;
    u32 pd;
    Operation request;
    Ecn ecn;
    u8 width;   // of a wide atomic
    bool owed;  // the main range has never been sent in full
    std::array<bool, kRanges> pending;
  };
  static_assert(sizeof(Reply) <= hw::kWideResponderEntrySize);

  struct Outcome {
    bool sent;
    hw::Reason fault = hw::Reason::None;  // with neither, it is to be tried again
  };

  Reply& add(const Header& request, u64 first, u64 end, u32 msn);
  static Outcome send_next(Reply& reply, u32 range, Endpoint& endpoint, Wire& wire, Budget& budget);
  static Outcome send_read_response(const Reply& reply, Range& range, Header& header,
                                    Endpoint& endpoint, Wire& wire, Budget& budget);

  Reply* ring_ = nullptr;  // kMaxReads of them
  u32 added_ = 0;
  u32 pending_ = 0;  // a bit for each entry of ring_
};

}  // namespace hnsx::engine
