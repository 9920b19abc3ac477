// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A completion queue: cq.cpp creates, resizes and destroys it; cq_poll.cpp polls it.
#pragma once

#include <unordered_map>

#include "common/spin_lock.hpp"
#include "objects/ring_memory.hpp"
#include "objects/source.hpp"
#include "queue/completion_ring.hpp"
#include "queue/doorbell.hpp"

namespace hnsx::provider {

class Srq;

class Cq : public libibverbs::VerbsCq {
 public:
  struct Options {
    ibv_pd* parent_domain;
    bool single_threaded;
    bool timestamps;
    bool ignores_overrun;
  };

  Cq(ibv_context* verbs, int entries, ibv_comp_channel* events, int vector, const Options& options);
  int destroy();
  int resize(int entries);
  int moderate(const ibv_modify_cq_attr& attributes);
  bool ignores_overrun() const { return ignores_overrun_; }

  // Returns how many completions it stored, or a negative errno.
  int poll(int capacity, ibv_wc* completions);

  // The same, one by one. Unless start_poll() fails, the lock is held until end_poll().
  int start_poll();
  int next_poll();
  void end_poll() { poller_lock().unlock(); }
  const ibv_wc& current() const { return current_; }
  const hw::CqeTimes& current_times() const { return current_times_; }

  int arm(bool solicited_only);
  void event_collected() { arm_sequence_.fetch_add(1, std::memory_order_relaxed); }

  // The receives of an XRC SRQ complete here. It is removed once the device has let go of it.
  void add_xrc_srq(Srq& srq);
  void remove_xrc_srq(Srq& srq);

  // Each needs a CqPairGuard.
  void add_locked(Source& source) {
    lock_.assert_held();
    sources_.push_back(source);
  }
  void remove_locked(Source& source) {
    lock_.assert_held();
    sources_.remove(source);
  }
  // Drops the completions of a QP that the device has let go of.
  void purge_locked(Qp& qp);

 private:
  friend class CqPairGuard;

  SpinLock& poller_lock() { return single_threaded_ ? no_lock_ : lock_; }
  void create_in_kernel(const ibv_comp_channel* events, int vector);
  std::unique_ptr<RingMemory> allocate_ring(ibv_pd* domain, u32 depth) const;
  void move_locked(u32 depth);
  int take_locked(ibv_wc& wc, hw::CqeTimes* times);
  hw::Cqe with_data_placed_locked(hw::Cqe entry, Qp& qp);
  int take_xrc_locked(const hw::Cqe& entry, ibv_wc& wc);
  int take_flush_locked(ibv_wc& wc);
  Qp* qp_of(const hw::Cqe& entry) const;
  void publish_consumed_locked();

  Context& context_;
  const bool single_threaded_;
  const bool timestamps_;
  const bool ignores_overrun_;
  Block record_;
  u32 number_;
  bool has_record_;
  std::atomic<u32> arm_sequence_ = queue::kFirstArmSequence;
  SpinLock no_lock_;  // elided; what the pollers of a single-threaded CQ take

  SpinLock lock_;  // guards all below, and the tails of the work queues that complete here
  std::unique_ptr<RingMemory> buffer_;
  queue::CompletionRing<queue::ContiguousBuffer> ring_;
  util::List<Source> sources_;
  std::unordered_map<u32, Srq*> xrc_srqs_;
  ibv_wc current_{};
  hw::CqeTimes current_times_{};
};

// Holds the locks of a QP's two CQs, which may be one and the same.
class CqPairGuard {
 public:
  CqPairGuard(Cq& one, Cq& other) : first_(std::min(&one, &other, std::less{})->lock_) {
    if (&one != &other) second_ = std::unique_lock(std::max(&one, &other, std::less{})->lock_);
  }

 private:
  std::lock_guard<SpinLock> first_;
  std::unique_lock<SpinLock> second_;
};

}  // namespace hnsx::provider
