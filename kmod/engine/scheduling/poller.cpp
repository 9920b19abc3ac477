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

void Poller::serve_call(Pollable& pollable) {
  // A caller that is back so soon would be served better by polling.
  const u64 now = hnsx_now();
  if (now - pollable.last_call_ended_.load(std::memory_order_relaxed) < kPatience)
    watch(pollable, now);
  pollable.in_call_.store(true, std::memory_order_relaxed);
  {
    const os::BhGuard bh;
    const Scheduler::InlinePass pass(scheduler_);
    pollable.poll();
  }
  pollable.in_call_.store(false, std::memory_order_relaxed);
  pollable.last_call_ended_.store(hnsx_now(), std::memory_order_relaxed);
}

void Poller::watch(Pollable& pollable, u64 now) {
  if (pollable.watched_.load(std::memory_order_relaxed) ||
      now < resume_at_.load(std::memory_order_relaxed))
    return;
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
    if (hnsx_cpu_wanted()) return give_up();
    backoff_ = 0;
    hnsx_preempt_disable();
    const u64 end = hnsx_now() + kStint;
    while (sweep(Next::Poll) && !hnsx_cpu_wanted() && hnsx_now() < end) hnsx_cpu_relax();
    busy = sweep(Next::Pause);
    hnsx_preempt_enable();
    hnsx_cpu_offer();
  }
}

// The CPU is not spare. A poster will wake the thread again, on an idle CPU if there is one.
void Poller::give_up() {
  resume_at_.store(hnsx_now() + backoff_, std::memory_order_relaxed);
  backoff_ = std::clamp(2 * backoff_, kPatience, kLongestBackoff);
  sweep(Next::Sleep);
}

// Polls everything once, and drops what has gone quiet. False if nothing is left.
bool Poller::sweep(Next next) {
  const bool stay_awake = next == Next::Poll;
  const os::BhGuard bh;
  const Scheduler::InlinePass pass(scheduler_);
  const os::SpinGuard guard(lock_);
  const u64 now = hnsx_now();
  for (util::Fifo<Pollable> all = std::exchange(watched_, {}); Pollable* each = all.pop();) {
    const bool waking = stay_awake && !std::exchange(each->awake_, true);
    if (waking) each->set_awake(true);
    // The wait starts at the sweep after, since the work itself may take longer than that.
    // A user who is still in its call cannot have posted again.
    const bool busy = each->poll() || waking || each->in_call_.load(std::memory_order_relaxed);
    if (std::exchange(each->was_busy_, busy) || busy) each->last_work_ = now;

    const bool quiet = next == Next::Sleep || now - each->last_work_ > kPatience;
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
