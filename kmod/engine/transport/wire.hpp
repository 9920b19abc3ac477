// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The way out of a QP, and how much of it one turn may use.
#pragma once

#include "engine/memory/cursor.hpp"
#include "engine/transport/header.hpp"

namespace hnsx::engine {

// Work is measured in packets; a long same-device copy counts as several.
class Budget {
 public:
  explicit Budget(s32 units) : left_(units) {}

  bool spent() const { return left_ <= 0; }
  s32 left() const { return left_; }
  void spend(s32 units) { left_ -= units; }
  void spend_on_bytes(u32 bytes) { spend(1 + static_cast<s32>(bytes / kBytesPerUnit)); }

 private:
  static constexpr u32 kBytesPerUnit = 8192;
  s32 left_;
};

// Leads to the network or straight into another QP. Like any network it may lose what it is given.
class Wire {
 public:
  // Whether a burst may be sent now. If not, the QP is woken when it may. ACKs need not ask.
  bool has_room() { return !held_ && reserve(); }
  // While held there is no room, and waking the QP is the caller's business.
  void hold(bool held) { held_ = held; }

  // Whether all that the QP has sent has left this host. If not, the QP is woken when it has.
  virtual bool has_drained() = 0;

  // Takes header.length bytes of payload. If that faults, the peer has accepted nothing. False if
  // the QP must try again, when it is woken: this host had no room for an unreliable packet after
  // all, or a peer in this device waits for a page.
  virtual bool send(const Header& header, Cursor& payload) = 0;

  // The most payload that one send may carry: a multiple of the path MTU.
  virtual u32 longest_run(u32 mtu) const = 0;

 protected:
  ~Wire() = default;

 private:
  virtual bool reserve() = 0;

  bool held_ = false;
};

}  // namespace hnsx::engine
