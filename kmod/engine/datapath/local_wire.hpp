// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The wire between two QPs of one device. The receiver runs all its usual checks, then copies
// straight from the sender's memory: there is no packet and no CRC.
#pragma once

#include "engine/datapath/qp.hpp"

namespace hnsx::engine {

class LocalWire final : public Wire {
 public:
  // The caller holds the locks of both QPs. With no peer, all is lost.
  LocalWire(Counters& counters, QueuePair* peer, const Path& path, Recipient to)
      : counters_(counters), peer_(peer), path_(path), to_(to) {}

  bool has_drained() override { return true; }

  bool send(const Header& header, Cursor& payload) override {
    // As with a packet, a bad local key shows before anything that the peer might say.
    if (header.length != 0 && payload.peek(header.length).empty()) return true;
    counters_.count(peer_ ? hw::Counter::LocalCopies : hw::Counter::RxNoQp);
    if (peer_) peer_->deliver_locked(path_, to_, header, payload);
    return true;
  }

  u32 longest_run(u32 /*mtu*/) const override { return kLongestRun; }

 private:
  static constexpr u32 kLongestRun = 128 * 1024;

  bool reserve() override { return true; }

  Counters& counters_;
  QueuePair* peer_;
  const Path& path_;
  Recipient to_;
};

}  // namespace hnsx::engine
