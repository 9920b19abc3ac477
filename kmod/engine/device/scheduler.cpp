// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/device/scheduler.hpp"

#include "os/cpu.h"

namespace hnsx::engine {

bool Scheduler::start() {
  // The kernel aligns blocks whose size is a power of two.
  auto* lanes = static_cast<Lane*>(hnsx_alloc(std::bit_ceil(hnsx_cpu_count() * sizeof(Lane))));
  if (lanes == nullptr) return false;
  lanes_ = {lanes, hnsx_cpu_count()};
  for (u32 cpu = 0; cpu < lanes_.size(); cpu++) std::construct_at(&lanes_[cpu], *this, cpu);
  return true;
}

Scheduler::~Scheduler() {
  std::ranges::destroy(lanes_);
  hnsx_free(lanes_.data());
}

void Scheduler::schedule(Runnable& runnable, Place place) {
  const u32 here = hnsx_this_cpu();
  // Its lane passes it on, after the softirq round that a move needs.
  if (place == Place::NotHere && runnable.lane_ == here) runnable.flags_.fetch_or(kLeaving);
  if (!mark_queued(runnable)) return;

  Lane& before = lanes_[runnable.lane_];
  if (place != Place::Here || runnable.lane_ == here) return before.push(runnable);
  if (!before.push_if_recent(runnable)) lanes_[here].push(runnable);
}

// Whoever comes second, of this and the lane that holds the object, frees it.
void Scheduler::dispose(Runnable& runnable) {
  if ((runnable.flags_.fetch_or(kDisposed) & kQueued) == 0) runnable.reclaim();
}

// Waiting for the tasklet itself would cancel a pass that is yet to be scheduled.
Scheduler::Lane::~Lane() {
  while (is_active()) hnsx_rcu_synchronize();
}

bool Scheduler::Lane::is_active() {
  const os::IrqSpinGuard guard(lock_);
  return active_;
}

void Scheduler::Lane::push(Runnable& runnable) {
  const os::IrqSpinGuard guard(lock_);
  runnable.lane_.store(cpu_, std::memory_order_relaxed);
  queue_.push(&runnable);
  if (!std::exchange(active_, true)) tasklet_.schedule_on(cpu_);
}

// Another pass follows each that gave a turn, so this needs no interrupt to the lane's CPU.
bool Scheduler::Lane::push_if_recent(Runnable& runnable) {
  const os::IrqSpinGuard guard(lock_);
  const bool recent = active_ && runnable.pass_ == pass_;
  if (recent) queue_.push(&runnable);
  return recent;
}

bool Scheduler::Lane::begin_pass() {
  const os::IrqSpinGuard guard(lock_);
  pass_++;
  active_ = !queue_.empty();
  return active_;
}

Runnable* Scheduler::Lane::pop() {
  const os::IrqSpinGuard guard(lock_);
  Runnable* runnable = queue_.pop();
  if (runnable) runnable->pass_ = pass_;
  return runnable;
}

void Scheduler::Lane::run() {
  if (!begin_pass()) return;
  for (Budget pass(kPass); !pass.spent();) {
    Runnable* runnable = pop();
    if (runnable == nullptr) break;
    if (runnable->flags_.load() == (kQueued | kLeaving)) {
      runnable->flags_.fetch_and(static_cast<u8>(~kLeaving));
      scheduler_.lanes_[hnsx_neighbour_cpu()].push(*runnable);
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
