// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/scheduling/scheduler.hpp"

#include "os/cpu.h"

namespace hnsx::engine {

bool Scheduler::start() {
  // The kernel aligns blocks whose size is a power of two.
  auto* queues =
      static_cast<CpuQueue*>(hnsx_alloc(std::bit_ceil(hnsx_cpu_count() * sizeof(CpuQueue))));
  if (queues == nullptr) return false;
  queues_ = {queues, hnsx_cpu_count()};
  for (u32 cpu = 0; cpu < queues_.size(); cpu++) std::construct_at(&queues_[cpu], *this, cpu);
  return true;
}

Scheduler::~Scheduler() {
  std::ranges::destroy(queues_);
  hnsx_free(queues_.data());
}

void Scheduler::schedule(Runnable& runnable, Place place) {
  const u32 here = hnsx_this_cpu();
  // The QP may not change CPU until its last frames have left this one, which takes a round of
  // softirqs. So it is only marked here, and this CPU's next pass hands it to a neighbour.
  if (place == Place::NotHere && runnable.last_cpu_ == here) runnable.flags_.fetch_or(kLeaving);
  if (!mark_queued(runnable)) return;

  CpuQueue& before = queues_[runnable.last_cpu_];
  if (place != Place::Here || runnable.last_cpu_ == here) return before.push(runnable);
  if (!before.push_if_recent(runnable)) queues_[here].push(runnable);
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
  if (!std::exchange(active_, true)) tasklet_.schedule_on(cpu_);
}

// Queues the object here if its last turn was in the current pass. A pass that gave a turn is
// always followed by another, so no interrupt to this queue's CPU is needed.
bool Scheduler::CpuQueue::push_if_recent(Runnable& runnable) {
  const os::IrqSpinGuard guard(lock_);
  const bool recent = active_ && runnable.pass_ == pass_;
  if (recent) queue_.push(&runnable);
  return recent;
}

bool Scheduler::CpuQueue::begin_pass() {
  const os::IrqSpinGuard guard(lock_);
  pass_++;
  active_ = !queue_.empty();
  return active_;
}

Runnable* Scheduler::CpuQueue::pop() {
  const os::IrqSpinGuard guard(lock_);
  Runnable* runnable = queue_.pop();
  if (runnable) runnable->pass_ = pass_;
  return runnable;
}

void Scheduler::CpuQueue::run() {
  if (!begin_pass()) return;
  for (Budget pass(kPass); !pass.spent();) {
    Runnable* runnable = pop();
    if (runnable == nullptr) break;
    if (runnable->flags_.load() == (kQueued | kLeaving)) {
      runnable->flags_.fetch_and(static_cast<u8>(~kLeaving));
      scheduler_.queues_[hnsx_neighbour_cpu()].push(*runnable);
      continue;
    }
    // Cleared before the turn, so that what arrives during it earns another.
    if ((runnable->flags_.fetch_and(static_cast<u8>(~kQueued)) & kDisposed) != 0) {
      runnable->reclaim();
      continue;
    }
    Budget turn(kTurn);
    if (runnable->take_turn(turn) && mark_queued(*runnable)) push(*runnable);
    pass.spend(1 + kTurn - turn.left());
  }
  tasklet_.schedule();
}

}  // namespace hnsx::engine
