// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The QPs that have failed lately, and the trouble that keeps coming back. Callers have bottom
// halves off.
#pragma once

#include "hw/failure_log.hpp"
#include "os/spinlock.hpp"

namespace hnsx::engine {

struct Incident {
  hw::Reason reason;
  u32 qpn;
  u32 remote_qpn;
  Gid peer;
  u64 netns;
  u32 psn = 0;
};

class FailureLog : os::NonMovable {
 public:
  // Takes the place of the oldest.
  void add_failure(const Incident& incident);
  // Anybody on the network can cause these, at any rate. So they have a list of their own, and one
  // is left out rather than wait for the lock, or push out another that is still going on.
  void add_recurring(const Incident& incident);

  bool read(hw::FailureList list, hw::FailureEntries& entries);

 private:
  // In nanoseconds. After the first an entry may make room; after the second it begins anew.
  static constexpr u64 kQuiet = 1'000'000'000;
  static constexpr u64 kOver = 10 * kQuiet;

  hw::FailureEntry* place_for_locked(const Incident& incident, u64 now);

  os::SpinLock<FailureLog> lock_{"hnsx_soft failures"};  // guards what follows, and is innermost
  hw::FailureEntries failures_{};
  u32 next_ = 0;
  std::array<hw::FailureEntry, 32> recurring_{};
};

}  // namespace hnsx::engine
