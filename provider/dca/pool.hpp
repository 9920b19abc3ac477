// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A context's DCA pool: who gets pages, who loses them, and when memory goes back to the system.
// It has no thread. Posters make room, and pollers do the tidying. automatic.cpp has what is
// particular to a pool that the program did not ask for.
#pragma once

#include "common/mutex.hpp"
#include "dca/chunks.hpp"
#include "dca/demand.hpp"
#include "dca/qp.hpp"
#include "memory/memlock.hpp"

namespace hnsx::provider {

// Unless noted, callers hold no lock of any ring.
class DcaPool {
 public:
  // Keeps memory for one QP in an automatic pool. Throws if the pool cannot grow that far.
  class Reservation {
   public:
    Reservation(DcaPool& pool, const DcaDemand::Parts& parts) : pool_(pool), parts_(parts) {
      pool_.reserve(parts_);
    }
    Reservation(const Reservation&) = delete;
    Reservation& operator=(const Reservation&) = delete;
    ~Reservation() { pool_.release(parts_); }

   private:
    DcaPool& pool_;
    const DcaDemand::Parts parts_;
  };

  DcaPool(const DcaCommands& commands, const DcaSettings& settings, Memlock memlock);

  const DcaCommands& commands() const { return commands_; }
  bool is_default() const { return settings_.by_default; }
  bool is_automatic() const { return settings_.automatic; }
  // For an automatic pool: whether a QP with queues of this size should use it.
  bool is_needed_for(u64 bytes) const;
  // Throws ENOMEM for a buffer that the pool could never hold.
  void require_room_for(u64 bytes) const;

  // Makes `part` ready for posting, or returns an errno. `ring_lock` is that part's, and is let go
  // in between. An automatic pool that cannot grow waits a while for sends in flight.
  int attach(DcaQp& qp, u32 part, std::unique_lock<SpinLock>& ring_lock);

  // A ring that the QP is watching has been polled empty.
  void on_empty(DcaQp& qp);
  // The QP has entered RESET or ERR; or has left RESET.
  void on_stop(DcaQp& qp);
  void on_start(DcaQp& qp);

  // Calls `destroy`, which returns an errno, while nobody else can use the QP's handle.
  template <class Destroy>
  int remove(DcaQp& qp, Destroy destroy) {
    const std::lock_guard guard(mutex_);
    const int error = destroy();
    if (!error) forget_locked(qp);
    return error;
  }

  // The context is closing.
  void give_up_chunks() {
    const std::lock_guard guard(mutex_);
    chunks_.deregister_unused();
  }

  // For every poll: takes back the pages of QPs that have gone quiet.
  void tidy() {
    const Time due = next_review_.load(std::memory_order_relaxed);
    if (due != kNever && now() >= due) [[unlikely]]
      review();
  }

 private:
  using Time = std::chrono::nanoseconds;

  static constexpr Time kNever = Time::max();
  static Time now();

  util::List<DcaQp>& qps(Standing standing) { return qps_[static_cast<size_t>(standing)]; }

  void review();
  DcaQp* first_to_review_locked();
  void schedule_review_locked();

  void reserve(const DcaDemand::Parts& parts);
  void release(const DcaDemand::Parts& parts);
  void release_locked(const DcaDemand::Parts& parts);
  u64 wanted_locked() const;
  void settle_minimum_locked();
  void await_room(const DcaQp& qp, u32 part, std::unique_lock<Mutex>& guard);

  int make_room_locked(u64 bytes);
  int grow_to_locked(u64 pool_bytes);
  int explain_locked(int error, u64 pool_bytes) const;
  void evict_locked(DcaQp& qp, bool insist);
  void dismiss_locked(DcaQp& qp);
  void forget_locked(DcaQp& qp);
  void relist_locked(DcaQp& qp, u32 posting = 0);

  const DcaSettings settings_;
  const DcaCommands commands_;
  const Memlock memlock_;
  std::atomic<Time> next_review_ = kNever;

  Mutex mutex_;  // guards all below, the QPs, and changes to what their rings hold
  DcaChunks chunks_;
  DcaDemand demand_;
  u64 lent_bytes_ = 0;
  // One list for each Standing but Absent, with the least recently assessed QP first.
  std::array<util::List<DcaQp>, static_cast<size_t>(Standing::Absent)> qps_;
  Time last_dismissal_ = Time::min();
};

}  // namespace hnsx::provider
