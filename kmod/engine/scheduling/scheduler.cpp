// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/scheduling/scheduler.hpp"

namespace hnsx::engine {

bool Scheduler::start() {
  return queues_.create(hnsx_cpu_count(), [this](u32 cpu) { return CpuQueue(*this, cpu); });
}

[[gnu::flatten, gnu::noinline]] void Scheduler::schedule(Runnable& runnable, Place place) {
  const u32 here = hnsx_this_cpu();
  // The QP may not change CPU until its last frames have left this one, which takes a round of
  // softirqs. So it is only marked here, and this CPU's next pass hands it to a neighbour.
  if (place == Place::NotHere && runnable.last_cpu_ == here) runnable.flags_.fetch_or(kLeaving);
  if (!mark_queued(runnable)) return;

  CpuQueue& before = queues_[runnable.last_cpu_];
  const bool moves = place == Place::Here && runnable.last_cpu_ != here;
  if (!moves || !before.push_if_recent(runnable)) (moves ? queues_[here] : before).push(runnable);
}

// An object that is on a run queue cannot be freed here. The queue frees it when it gets to it.
void Scheduler::dispose(Runnable& runnable) {
  if ((runnable.flags_.fetch_or(kDisposed) & kQueued) == 0) runnable.reclaim();
}

// Waiting for the tasklet itself would cancel a pass that is yet to be scheduled.
Scheduler::CpuQueue::~CpuQueue() {
  while (is_active()) hnsx_rcu_synchronize();
}

bool Scheduler::CpuQueue::is_active() {
  const os::IrqSpinGuard guard(lock_);
  return active_;
}

void Scheduler::CpuQueue::push(Runnable& runnable) {
  const os::IrqSpinGuard guard(lock_);
  runnable.last_cpu_.store(cpu_, std::memory_order_relaxed);
  queue_.push(&runnable);
  if (std::exchange(active_, true)) return;
  if (inline_passes_.load(std::memory_order_relaxed) != 0 && cpu_ == hnsx_this_cpu())
    owes_pass_.store(true, std::memory_order_relaxed);
  else
    tasklet_.schedule_on(cpu_);
}

void Scheduler::CpuQueue::enter() {
  inline_passes_.store(inline_passes_.load(std::memory_order_relaxed) + 1,
                       std::memory_order_relaxed);
}

void Scheduler::CpuQueue::leave() {
  const u8 outer = inline_passes_.load(std::memory_order_relaxed) - 1;
  inline_passes_.store(outer, std::memory_order_relaxed);
  // An interrupt from here on schedules the tasklet.
  std::atomic_signal_fence(std::memory_order_seq_cst);
  if (outer != 0 || !owes_pass_.load(std::memory_order_relaxed)) return;
  owes_pass_.store(false, std::memory_order_relaxed);
  run();
}

// Queues the object here if its last turn was in the current pass. A pass that used the network is
// always followed by another, so no interrupt to this queue's CPU is needed.
bool Scheduler::CpuQueue::push_if_recent(Runnable& runnable) {
  const os::IrqSpinGuard guard(lock_);
  const bool recent = active_ && runnable.pass_ == pass_;
  if (recent) queue_.push(&runnable);
  return recent;
}

Runnable* Scheduler::CpuQueue::begin_pass() {
  const os::IrqSpinGuard guard(lock_);
  pass_++;
  active_ = !queue_.empty();
  return pop_locked();
}

// Null at the end of the pass.
Runnable* Scheduler::CpuQueue::next_in_pass(bool is_spent, bool has_used_network) {
  const os::IrqSpinGuard guard(lock_);
  if (!is_spent && !queue_.empty()) return pop_locked();
  active_ = has_used_network || !queue_.empty();
  if (active_) tasklet_.schedule();
  return nullptr;
}

Runnable* Scheduler::CpuQueue::pop_locked() {
  lock_.assert_held();
  Runnable* const runnable = queue_.pop();
  if (runnable) runnable->pass_ = pass_;
  return runnable;
}

[[gnu::flatten, gnu::noinline]] void Scheduler::CpuQueue::run() {
  Budget pass(kPass);
  bool has_used_network = false;
  for (Runnable* each = begin_pass(); each; each = next_in_pass(pass.spent(), has_used_network))
    has_used_network |= give_turn(*each, pass);
}

// True if it may have sent frames.
bool Scheduler::CpuQueue::give_turn(Runnable& runnable, Budget& pass) {
  if (runnable.flags_.load() == (kQueued | kLeaving)) {
    runnable.flags_.fetch_and(static_cast<u8>(~kLeaving));
    scheduler_.queues_[hnsx_neighbour_cpu()].push(runnable);
    return false;
  }
  // Cleared before the turn, so that what arrives during it earns another.
  if ((runnable.flags_.fetch_and(static_cast<u8>(~kQueued)) & kDisposed) != 0) {
    runnable.reclaim();
    return false;
  }
  Budget turn(kTurn);
  const auto [has_more, uses_network] = runnable.take_turn(turn);
  if (has_more && mark_queued(runnable)) push(runnable);
  pass.spend(1 + kTurn - turn.left());
  return uses_network;
}

}  // namespace hnsx::engine
