// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The wire between two QPs of one device. The receiver runs all its usual checks, then copies
// straight from the sender's memory: there is no packet and no CRC.
#pragma once

#include "engine/datapath/qp.hpp"

namespace hnsx::engine {

class LocalWire final : public Wire, os::NonMovable {
 public:
  // The caller holds the locks of both QPs. With no peer, all is lost.
  LocalWire(Endpoint& sender, QueuePair* peer, const Path& path, Recipient to)
      : Wire({kLongestRun, kLongestRun, kBytesPerUnit}),
        sender_(sender),
        peer_(peer),
        path_(path),
        to_(to) {}

  ~LocalWire() {
    if (copies_ != 0) sender_.count(hw::Counter::LocalCopies, copies_);
    if (bytes_ != 0) sender_.count(hw::Counter::LocalBytes, bytes_);
  }

  bool has_drained() override { return true; }

  [[gnu::flatten]] bool send(const Header& header, Cursor& payload) override {
    // As with a packet, a bad local key shows before anything that the peer might say.
    if (header.length != 0 && payload.peek(header.length).empty()) return true;
    if (peer_ == nullptr) return lose(header);
    HNSX_TRACE(local_copy, sender_.counters().device(), sender_.qpn, path_.destination.data(),
               name_of(header.operation), header.dest_qpn, header.psn, header.length,
               header.syndrome);
    if (!peer_->deliver_locked(sender_.qpn, path_, to_, header, payload)) {
      was_deferred_ = true;
      return false;
    }
    copies_++;
    bytes_ += header.length;
    return true;
  }

  // Whether the peer, for want of a page, has left something to be sent again.
  bool was_deferred() const { return was_deferred_; }

 private:
  static constexpr u32 kBytesPerUnit = 8192;

  bool reserve() override { return true; }

  bool lose(const Header& header) {
    sender_.count(hw::Counter::RxNoQp);
    HNSX_TRACE(drop, sender_.counters().device(), header.dest_qpn, path_.source.data(),
               name_of(hw::Counter::RxNoQp), 1);
    return true;
  }

  Endpoint& sender_;
  bool was_deferred_ = false;
  u32 copies_ = 0;
  u32 bytes_ = 0;
  QueuePair* peer_;
  const Path& path_;
  Recipient to_;
};

}  // namespace hnsx::engine
