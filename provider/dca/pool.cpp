// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "dca/pool.hpp"

#include <cinttypes>
#include <cstdio>
#include <ctime>

#include "common/error.hpp"

namespace hnsx::provider {
namespace {

// Above the minimum, a QP keeps its pages for as long as it is posted to this often.
constexpr std::chrono::milliseconds kGrace{200};
// Each of these costs system calls, and the bounds keep a post or a poll short.
constexpr size_t kGuessesBeforeGrowing = 2;
constexpr size_t kReviewsPerPoll = 64;

}  // namespace

DcaPool::DcaPool(const DcaCommands& commands, const DcaSettings& settings, Memlock memlock)
    : settings_(settings), commands_(commands), memlock_(memlock), chunks_(commands_, settings) {}

// The coarse clock is a read of memory, and a tick is fine enough.
DcaPool::Time DcaPool::now() {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
  return std::chrono::seconds(time.tv_sec) + Time(time.tv_nsec);
}

void DcaPool::require_room_for(u64 bytes) const {
  if (bytes <= settings_.sizes.max) return;
  std::fprintf(stderr,
               "hnsx: the QP needs %" PRIu64 " bytes, but the DCA pool may have only %" PRIu64
               " (HNS_DCA_MAX_SIZE, dca_max_size)\n",
               bytes, settings_.sizes.max);
  fail(ENOMEM);
}

int DcaPool::attach(DcaQp& qp, u32 part, std::unique_lock<SpinLock>& ring_lock) {
  ring_lock.unlock();
  std::unique_lock guard(mutex_);
  if (is_automatic()) await_room(qp, part, guard);
  int error = 0;
  if (const u32 parts = qp.missing_for(part)) {
    const u64 bytes = qp.bytes_of(parts);
    // Asked even if there is no room, so that the kernel counts the failure.
    const int shortage = make_room_locked(bytes);
    error = qp.attach(parts);
    if (!error) lent_bytes_ += bytes;
    if (error && shortage) error = explain_locked(shortage, lent_bytes_ + bytes);
    // If pages were freed only just now, the load is bursty, so keep these for the grace period.
    qp.short_stay_ = now() > last_dismissal_ + kGrace;
    relist_locked(qp, part);
    schedule_review_locked();
  }
  // Before the pool is unlocked, or the pages could be gone again.
  ring_lock.lock();
  return error;
}

int DcaPool::make_room_locked(u64 bytes) {
  mutex_.assert_held();
  const auto enough = [&] { return lent_bytes_ + bytes <= chunks_.bytes(); };
  const auto grow = [&] { return grow_to_locked(lent_bytes_ + bytes); };
  const auto evict = [&](Standing standing, size_t attempts, bool insist) {
    for (size_t left = std::min(attempts, qps(standing).size()); left > 0 && !enough(); left--)
      evict_locked(*qps(standing).front(), insist);
  };

  evict(Standing::Idle, SIZE_MAX, false);
  evict(Standing::Sending, kGuessesBeforeGrowing, false);
  if (grow() == 0) return 0;
  // The pool cannot grow. Before the post is refused, try to detach every QP.
  for (const Standing standing : {Standing::Sending, Standing::Idle, Standing::Waiting})
    evict(standing, SIZE_MAX, true);
  return grow();
}

int DcaPool::grow_to_locked(u64 pool_bytes) {
  mutex_.assert_held();
  return pool_bytes > chunks_.bytes() ? chunks_.grow(pool_bytes - chunks_.bytes()) : 0;
}

// Returns `error`, which kept the pool from growing to `pool_bytes`.
int DcaPool::explain_locked(int error, u64 pool_bytes) const {
  mutex_.assert_held();
  const u64 growth = chunks_.growth_for(pool_bytes - chunks_.bytes());
  return growth > 0 ? memlock_.explain(error, growth) : error;
}

// Unless the load is bursty, free the pages now: the program may not call again for a long time.
void DcaPool::on_empty(DcaQp& qp) {
  const std::lock_guard guard(mutex_);
  if (qp.short_stay_ && chunks_.above_minimum())
    dismiss_locked(qp);
  else
    relist_locked(qp);
  schedule_review_locked();
}

void DcaPool::on_stop(DcaQp& qp) {
  const std::lock_guard guard(mutex_);
  qp.set_running(false);
  evict_locked(qp, true);
  chunks_.shrink();
  schedule_review_locked();
}

void DcaPool::on_start(DcaQp& qp) {
  const std::lock_guard guard(mutex_);
  qp.set_running(true);
}

// Another thread that has the pool is not waited for: the next poll will do.
void DcaPool::review() {
  const std::unique_lock guard(mutex_, std::try_to_lock);
  if (!guard) return;
  for (size_t left = kReviewsPerPoll; left > 0; left--) {
    DcaQp* qp = first_to_review_locked();
    if (!qp || qp->review_at_ > now()) break;
    if (qp->was_used()) {
      qp->short_stay_ = false;
      relist_locked(*qp);
    } else {
      dismiss_locked(*qp);
    }
  }
  schedule_review_locked();
}

DcaQp* DcaPool::first_to_review_locked() {
  mutex_.assert_held();
  if (!chunks_.above_minimum()) return nullptr;
  DcaQp* idle = qps(Standing::Idle).front();
  DcaQp* sending = qps(Standing::Sending).front();
  return !idle || (sending && sending->review_at_ < idle->review_at_) ? sending : idle;
}

void DcaPool::schedule_review_locked() {
  mutex_.assert_held();
  const DcaQp* first = first_to_review_locked();
  next_review_.store(first ? first->review_at_ : kNever, std::memory_order_relaxed);
}

void DcaPool::evict_locked(DcaQp& qp, bool insist) {
  mutex_.assert_held();
  const u64 before = qp.held_bytes();
  qp.detach(insist);
  lent_bytes_ -= before - qp.held_bytes();
  relist_locked(qp);
}

// Evicts a QP in order to shrink the pool, not to give its pages to another.
void DcaPool::dismiss_locked(DcaQp& qp) {
  mutex_.assert_held();
  const u64 before = lent_bytes_;
  evict_locked(qp, false);
  if (lent_bytes_ == before) return;
  last_dismissal_ = now();
  chunks_.shrink();
}

void DcaPool::forget_locked(DcaQp& qp) {
  mutex_.assert_held();
  lent_bytes_ -= qp.held_bytes();
  qp.forget();
  relist_locked(qp);
  chunks_.shrink();
}

void DcaPool::relist_locked(DcaQp& qp, u32 posting) {
  mutex_.assert_held();
  if (qp.standing_ != Standing::Absent) qps(qp.standing_).remove(qp);
  qp.standing_ = qp.assess(posting);
  qp.review_at_ = now() + kGrace;
  if (qp.standing_ != Standing::Absent) qps(qp.standing_).push_back(qp);
}

}  // namespace hnsx::provider
