// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/device/scheduler.hpp"

namespace hnsx::engine {

bool Scheduler::start() {
  // The kernel aligns blocks whose size is a power of two.
  auto* lanes = static_cast<Lane*>(hnsx_alloc(std::bit_ceil(hnsx_cpu_count() * sizeof(Lane))));
  if (lanes == nullptr) return false;
  lanes_ = {lanes, hnsx_cpu_count()};
  std::ranges::uninitialized_default_construct(lanes_);
  return true;
}

Scheduler::~Scheduler() {
  std::ranges::destroy(lanes_);
  hnsx_free(lanes_.data());
}

void Scheduler::schedule(Runnable& runnable) {
  if (!mark_queued(runnable)) return;
  const u32 here = hnsx_this_cpu();
  if (runnable.lane_ != here && lanes_[runnable.lane_].push_if_recent(runnable)) return;
  runnable.lane_ = here;
  lanes_[here].push(runnable);
}

// Whoever comes second, of this and the lane that holds the object, frees it.
void Scheduler::dispose(Runnable& runnable) {
  if ((runnable.flags_.fetch_or(kDisposed) & kQueued) == 0) runnable.reclaim();
}

void Scheduler::Lane::push(Runnable& runnable) {
  const os::IrqSpinGuard guard(lock_);
  queue_.push(&runnable);
  if (!std::exchange(active_, true)) tasklet_.schedule();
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
