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

  // Answers a duplicate, which may ask for just the rest of a READ. An atomic is not run again,
  // and a request that is too old to be remembered is ignored.
  void repeat(const Header& request, u64 first, u64 end);

  // Sends what is pending, oldest first. If a READ's memory went away before it was answered,
  // drops all that is pending and gives the packet that could not be sent.
  std::optional<u64> transmit(Endpoint& endpoint, Wire& wire, Budget& budget);

 private:
  struct Source {
    Segment memory;
    u32 pd;
  };

  struct Reply {
    u64 first;
    u64 resume;  // the packet that `memory` starts in
    union {
      Source source;
      AtomicValue original;
    };
    u32 packets;
    u32 sent;  // bytes of `memory`
    u32 msn;
    Operation request;
    u8 width;  // of a wide atomic
    bool owed;
  };
  static_assert(sizeof(Reply) <= hw::kWideResponderEntrySize);

  Reply& add(const Header& request, u64 first, u64 end, u32 msn);
  static bool send_next(Reply& reply, Endpoint& endpoint, Wire& wire, Budget& budget);

  Reply* ring_ = nullptr;  // kMaxReads of them
  u32 added_ = 0;
  u32 pending_ = 0;  // a bit for each entry of ring_
};

}  // namespace hnsx::engine
