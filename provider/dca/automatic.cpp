// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What only an automatic pool does: the one that lets more RC QPs fit under `ulimit -l`.
//
// The program did not ask for DCA, so it must not fail because of it. The pool therefore never pins
// more than its QPs would have pinned for themselves, and always has enough for them to take turns.
#include <thread>

#include "common/error.hpp"
#include "dca/pool.hpp"

namespace hnsx::provider {
namespace {

// Shares of the limit. QPs have queues of their own while the process pins up to a quarter of it.
constexpr u64 kOwnQueuesDivisor = 4;
// The pool keeps up to an eighth for send queues, so that fewer posts have to move pages. It pins
// that in advance only up to half of the limit, since the process may have many pools.
constexpr u64 kSendBudgetDivisor = 8;
constexpr u64 kInAdvanceDivisor = 2;

constexpr std::chrono::seconds kLongestWait{2};
constexpr std::chrono::microseconds kFirstNap{50};
constexpr std::chrono::microseconds kLongestNap{10'000};

}  // namespace

bool DcaPool::is_needed_for(u64 bytes) const {
  const std::optional limit = memlock_.limit();
  return limit && Memlock::pinned_bytes() + bytes > *limit / kOwnQueuesDivisor;
}

void DcaPool::reserve(const DcaDemand::Parts& parts) {
  const std::lock_guard guard(mutex_);
  demand_.add(parts);
  if (const int error = grow_to_locked(demand_.least())) {
    explain_locked(error, demand_.least());
    release_locked(parts);
    fail(error);
  }

  const u64 ceiling = memlock_.limit().value_or(0) / kInAdvanceDivisor;
  const u64 room = ceiling - std::min(ceiling, Memlock::pinned_bytes());
  std::ignore = grow_to_locked(std::min(wanted_locked(), chunks_.bytes() + room));
  settle_minimum_locked();
}

void DcaPool::release(const DcaDemand::Parts& parts) {
  const std::lock_guard guard(mutex_);
  release_locked(parts);
}

void DcaPool::release_locked(const DcaDemand::Parts& parts) {
  mutex_.assert_held();
  demand_.remove(parts);
  settle_minimum_locked();
  chunks_.shrink();
  schedule_review_locked();
}

u64 DcaPool::wanted_locked() const {
  mutex_.assert_held();
  return demand_.with_sends_in(memlock_.limit().value_or(0) / kSendBudgetDivisor);
}

void DcaPool::settle_minimum_locked() {
  mutex_.assert_held();
  chunks_.set_minimum(round_up(std::min(wanted_locked(), chunks_.bytes()), system_page_size()));
}

// Sends in flight finish without the program's help, unless their peer has no receive for them.
void DcaPool::await_room(const DcaQp& qp, u32 part, std::unique_lock<Mutex>& guard) {
  const Time deadline = now() + kLongestWait;
  for (auto nap = kFirstNap; now() < deadline; nap = std::min(2 * nap, kLongestNap)) {
    const u32 parts = qp.missing_for(part);
    if (parts == 0 || make_room_locked(qp.bytes_of(parts)) == 0) return;
    if (qps(Standing::Sending).size() + qps(Standing::Idle).size() == 0) return;
    guard.unlock();
    std::this_thread::sleep_for(nap);
    guard.lock();
  }
}

}  // namespace hnsx::provider
