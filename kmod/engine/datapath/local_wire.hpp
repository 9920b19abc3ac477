// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The wire between two QPs of one device. The receiver runs all its usual checks, then copies
// straight from the sender's memory: there is no packet and no CRC.
#pragma once

#include "engine/datapath/qp.hpp"

namespace hnsx::engine {

class LocalWire final : public Wire {
 public:
  // The caller holds the locks of both QPs. With no peer, all is lost.
  LocalWire(Counters& counters, u32 sender, QueuePair* peer, const Path& path, Recipient to)
      : counters_(counters), sender_(sender), peer_(peer), path_(path), to_(to) {}

  bool has_drained() override { return true; }

  bool send(const Header& header, Cursor& payload) override {
    // As with a packet, a bad local key shows before anything that the peer might say.
    if (header.length != 0 && payload.peek(header.length).empty()) return true;
    if (peer_ && !peer_->deliver_locked(sender_, path_, to_, header, payload)) {
      was_deferred_ = true;
      return false;
    }
    counters_.count(peer_ ? hw::Counter::LocalCopies : hw::Counter::RxNoQp);
    return true;
  }

  // Whether the peer, for want of a page, has left something to be sent again.
  bool was_deferred() const { return was_deferred_; }

  u32 longest_run(u32 /*mtu*/) const override { return kLongestRun; }

 private:
  static constexpr u32 kLongestRun = 128 * 1024;

  bool reserve() override { return true; }

  Counters& counters_;
  const u32 sender_;
  bool was_deferred_ = false;
  QueuePair* peer_;
  const Path& path_;
  Recipient to_;
};

}  // namespace hnsx::engine
