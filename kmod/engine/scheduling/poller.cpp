// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/scheduling/poller.hpp"

#include <utility>

#include "os/cpu.h"
#include "os/softirq.hpp"
#include "os/timer.h"

namespace hnsx::engine {

bool Poller::start() {
  thread_ = hnsx_spare_thread_start("hnsx_poll", os::call<Poller, &Poller::run>, this);
  return thread_ != nullptr;
}

Poller::~Poller() {
  if (thread_) hnsx_spare_thread_stop(thread_);
}

void Poller::watch(Pollable& pollable) {
  if (pollable.watched_.load(std::memory_order_relaxed)) return;
  const os::BhGuard bh;
  const os::SpinGuard guard(lock_);
  if (pollable.watched_.exchange(true)) return;
  watched_.push(&pollable);
  hnsx_spare_thread_wake(thread_);
}

void Poller::forget(Pollable& pollable) {
  const os::BhGuard bh;
  const os::SpinGuard guard(lock_);
  for (util::Fifo<Pollable> all = std::exchange(watched_, {}); Pollable* each = all.pop();)
    if (each != &pollable) watched_.push(each);
  // A user whose device is being removed should get errors from its posts, not silence.
  pollable.set_awake(false);
}

void Poller::run() {
  for (bool busy = true; busy;) {
    hnsx_preempt_disable();
    const u64 end = hnsx_now() + kStint;
    while (sweep(true) && !hnsx_cpu_wanted() && hnsx_now() < end) hnsx_cpu_relax();
    busy = sweep(false);
    hnsx_preempt_enable();
    hnsx_cpu_offer();
  }
}

// Polls everything once, and drops what has gone quiet. False if nothing is left.
bool Poller::sweep(bool stay_awake) {
  const os::BhGuard bh;  // the QPs take their turns as this ends
  const os::SpinGuard guard(lock_);
  const u64 now = hnsx_now();
  for (util::Fifo<Pollable> all = std::exchange(watched_, {}); Pollable* each = all.pop();) {
    const bool waking = stay_awake && !std::exchange(each->awake_, true);
    if (waking) each->set_awake(true);
    // The wait starts at the sweep after, since the work itself may take longer than that.
    const bool busy = each->poll() || waking;
    if (std::exchange(each->was_busy_, busy) || busy) each->last_work_ = now;

    const bool quiet = now - each->last_work_ > kPatience;
    if (quiet || !stay_awake) doze_locked(*each);
    if (quiet)
      each->watched_.store(false);
    else
      watched_.push(each);
  }
  return !watched_.empty();
}

// A poster that saw us awake has rung before the poll here; any later one calls in.
void Poller::doze_locked(Pollable& pollable) {
  lock_.assert_held();
  pollable.awake_ = false;
  pollable.set_awake(false);
  pollable.poll();
}

}  // namespace hnsx::engine
