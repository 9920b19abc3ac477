// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/datapath/failure_log.hpp"

#include "os/timer.h"

namespace hnsx::engine {

using namespace hw;

namespace {

FailureEntry entry_for(const Incident& incident, u64 now) {
  FailureEntry entry{};
  hr_reg_write(entry, FAILURE_REASON, incident.reason);
  hr_reg_write(entry, FAILURE_QPN, incident.qpn);
  hr_reg_write(entry, FAILURE_REMOTE_QPN, incident.remote_qpn);
  hr_reg_write(entry, FAILURE_PSN, incident.psn);
  hr_reg_write(entry, FAILURE_COUNT, 1);
  hr_reg_write(entry, FAILURE_PEER, incident.peer);
  hr_reg_write(entry, FAILURE_NETNS, incident.netns);
  hr_reg_write(entry, FAILURE_FIRST_AT, now);
  hr_reg_write(entry, FAILURE_LAST_AT, now);
  return entry;
}

bool is_about(const FailureEntry& entry, const Incident& incident) {
  return hr_reg_read(entry, FAILURE_QPN) == incident.qpn &&
         hr_reg_read(entry, FAILURE_REASON) == incident.reason &&
         hr_reg_read(entry, FAILURE_NETNS) == incident.netns &&
         hr_reg_read(entry, FAILURE_PEER) == incident.peer;
}

}  // namespace

void FailureLog::add_failure(const Incident& incident) {
  const os::SpinGuard guard(lock_);
  failures_[next_++ % failures_.size()] = entry_for(incident, hnsx_now());
}

void FailureLog::add_recurring(const Incident& incident) {
  if (!hnsx_spin_trylock(&lock_)) return;
  const u64 now = hnsx_now();
  if (FailureEntry* const entry = place_for_locked(incident, now)) {
    if (is_about(*entry, incident) && hr_reg_read(*entry, FAILURE_PSN) == incident.psn &&
        now - hr_reg_read(*entry, FAILURE_LAST_AT) < kOver) {
      hr_reg_write(*entry, FAILURE_COUNT,
                   std::min<u64>(hr_reg_read(*entry, FAILURE_COUNT) + u64{1}, FAILURE_COUNT.max));
      hr_reg_write(*entry, FAILURE_LAST_AT, now);
    } else {
      *entry = entry_for(incident, now);
    }
  }
  hnsx_spin_unlock(&lock_);
}

// Its own entry, or an unused one, or else a quiet one: the oldest, and a brief one if there is
// one.
FailureEntry* FailureLog::place_for_locked(const Incident& incident, u64 now) {
  lock_.assert_held();
  const auto worth = [](const FailureEntry& entry) {
    const u64 last = hr_reg_read(entry, FAILURE_LAST_AT);
    return std::pair(last - hr_reg_read(entry, FAILURE_FIRST_AT) >= kQuiet, last);
  };
  FailureEntry* spare = nullptr;
  for (FailureEntry& entry : recurring_) {
    if (is_about(entry, incident) || hr_reg_read(entry, FAILURE_REASON) == Reason::None)
      return &entry;
    if (now - hr_reg_read(entry, FAILURE_LAST_AT) >= kQuiet &&
        (!spare || worth(entry) < worth(*spare)))
      spare = &entry;
  }
  return spare;
}

bool FailureLog::read(FailureList list, FailureEntries& entries) {
  const os::SpinGuard guard(lock_);
  if (list == FailureList::FailedQps) {
    entries = failures_;
    return true;
  }
  std::fill(std::ranges::copy(recurring_, entries.begin()).out, entries.end(), FailureEntry{});
  return list == FailureList::Recurring;
}

}  // namespace hnsx::engine
