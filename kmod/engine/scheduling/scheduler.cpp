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
  if (mark_queued(runnable))
    enqueue(runnable, place == Place::Here ? here : runnable.last_cpu_.load());
}

// On that CPU, unless its frames are still on another.
void Scheduler::enqueue(Runnable& runnable, u32 cpu) {
  const Runnable::Pass sent = runnable.last_sent_.load(std::memory_order_relaxed);
  if (sent.cpu == cpu || !queues_[sent.cpu].push_if_in_pass(runnable, sent.number))
    queues_[cpu].push(runnable);
}

bool Scheduler::has_frames_elsewhere(const Runnable& runnable) const {
  const Runnable::Pass sent = runnable.last_sent_.load(std::memory_order_relaxed);
  return queues_[sent.cpu].is_in_pass(sent.number) && sent.cpu != hnsx_this_cpu();
}

void Scheduler::note_frames_sent(Runnable& runnable) {
  runnable.last_sent_.store(queues_[hnsx_this_cpu()].note_frames_sent(), std::memory_order_relaxed);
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

// A pass that has sent is followed by another, so no interrupt to this queue's CPU is needed.
[[gnu::noinline]] bool Scheduler::CpuQueue::push_if_in_pass(Runnable& runnable, u16 pass) {
  if (!is_in_pass(pass)) return false;
  const os::IrqSpinGuard guard(lock_);
  if (!is_in_pass(pass)) return false;
  runnable.last_cpu_.store(cpu_, std::memory_order_relaxed);
  queue_.push(&runnable);
  return true;
}

// A turn outside this queue's passes keeps the object nowhere.
Runnable::Pass Scheduler::CpuQueue::note_frames_sent() {
  if (running_on_.load(std::memory_order_relaxed) == cpu_)
    has_sent_.store(true, std::memory_order_relaxed);
  return {static_cast<u16>(cpu_), pass_.load(std::memory_order_relaxed)};
}

Runnable* Scheduler::CpuQueue::begin_pass() {
  const os::IrqSpinGuard guard(lock_);
  pass_.store(pass_ + 1, std::memory_order_relaxed);
  has_sent_.store(false, std::memory_order_relaxed);
  active_ = !queue_.empty();
  if (active_) running_on_.store(hnsx_this_cpu(), std::memory_order_relaxed);
  return queue_.pop();
}

// Null at the end of the pass.
Runnable* Scheduler::CpuQueue::next_in_pass(bool is_spent) {
  const os::IrqSpinGuard guard(lock_);
  if (!is_spent && !queue_.empty()) return queue_.pop();
  running_on_.store(kNoCpu, std::memory_order_relaxed);
  active_ = has_sent_ || !queue_.empty();
  if (active_) tasklet_.schedule();
  return nullptr;
}

[[gnu::flatten, gnu::noinline]] void Scheduler::CpuQueue::run() {
  Budget pass(kPass);
  for (Runnable* each = begin_pass(); each; each = next_in_pass(pass.spent()))
    give_turn(*each, pass);
}

void Scheduler::CpuQueue::give_turn(Runnable& runnable, Budget& pass) {
  if (runnable.flags_.load() == (kQueued | kLeaving)) {
    runnable.flags_.fetch_and(static_cast<u8>(~kLeaving));
    return scheduler_.queues_[hnsx_neighbour_cpu()].push(runnable);
  }
  // Cleared before the turn, so that what arrives during it earns another.
  if ((runnable.flags_.fetch_and(static_cast<u8>(~kQueued)) & kDisposed) != 0)
    return runnable.reclaim();
  Budget turn(kTurn);
  if (runnable.take_turn(turn) && mark_queued(runnable)) scheduler_.enqueue(runnable, cpu_);
  pass.spend(1 + kTurn - turn.left());
}

}  // namespace hnsx::engine
