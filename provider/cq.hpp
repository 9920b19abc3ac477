// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A completion queue.
#pragma once

#include "context.hpp"
#include "queue/completion_ring.hpp"
#include "queue/doorbell.hpp"
#include "source.hpp"
#include "spin_lock.hpp"

namespace hnsx::provider {

class Cq : public ibv_cq {
 public:
  Cq(ibv_context* verbs, int entries, ibv_comp_channel* events, int vector);
  int destroy();

  // Returns how many completions it stored, or a negative errno.
  int poll(int capacity, ibv_wc* completions);

  int arm(bool solicited_only);
  void event_collected() { arm_sequence_.fetch_add(1, std::memory_order_relaxed); }

  // Each needs a CqPairGuard.
  void add_locked(Source& source) { sources_.push_back(source); }
  void remove_locked(Source& source) { sources_.remove(source); }
  // Drops the completions of a QP that the device has let go of.
  void purge_locked(Qp& qp);

 private:
  friend class CqPairGuard;

  int flush_locked(std::span<ibv_wc> completions);
  void publish_consumed_locked();

  Context& context_;
  const u32 depth_;
  Block buffer_;
  Block record_;
  u32 number_;
  bool has_record_;
  std::atomic<u32> arm_sequence_ = queue::kFirstArmSequence;

  SpinLock lock_;  // guards the next two, and the tails of the work queues that complete here
  queue::CompletionRing<queue::ContiguousBuffer> ring_;
  util::List<Source> sources_;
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
