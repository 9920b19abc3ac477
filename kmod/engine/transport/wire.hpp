// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The way out of a QP, and how much of it one turn may use.
#pragma once

#include "engine/memory/cursor.hpp"
#include "engine/transport/header.hpp"
#include "engine/transport/psn.hpp"

namespace hnsx::engine {

// Work is measured in packets; a long copy within the device counts as several.
class Budget {
 public:
  explicit Budget(s32 units) : left_(units) {}

  bool spent() const { return left_ <= 0; }
  s32 left() const { return left_; }
  void spend(s32 units) { left_ -= units; }

 private:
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

  // Takes header.length bytes of payload. If that faults, the peer has got only sent_before_fault()
  // of them. False if the QP must try again, when it is woken: this host had no room for an
  // unreliable packet after all, or a peer in this device waits for a page.
  virtual bool send(const Header& header, Cursor& payload) = 0;
  // Whole packets.
  u32 sent_before_fault() const { return sent_before_fault_; }

  // The most payload that one send may carry: a multiple of the path MTU.
  u32 longest_run() const { return runs_.first; }
  u32 longest_run(bool resent, const Budget& budget) const {
    return std::min<u32>(resent ? runs_.again : runs_.first,
                         std::max(budget.left(), 1) * runs_.unit);
  }
  // Against the budget.
  s32 cost_of(u32 bytes) const { return packets_for(bytes, runs_.unit); }

 protected:
  static constexpr u32 kLongestRun = 128 * 1024;

  // In bytes.
  struct Runs {
    u32 first;  // the longest that is sent for the first time
    u32 again;
    u32 unit;  // of the budget
  };

  explicit Wire(const Runs& runs) : runs_(runs) {}
  ~Wire() = default;

  u32 sent_before_fault_ = 0;

 private:
  virtual bool reserve() = 0;

  const Runs runs_;
  bool held_ = false;
};

}  // namespace hnsx::engine
