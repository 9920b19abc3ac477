// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A completion queue. The ring is the user's to scribble on, so it is never read back.
#pragma once

#include "engine/common/counters.hpp"
#include "engine/queues/event_queue.hpp"
#include "engine/queues/shared_index.hpp"
#include "hw/cqc.hpp"
#include "hw/cqe.hpp"
#include "os/rcu.h"
#include "os/timer.h"

namespace hnsx::engine {

// What one slice of a queue's flush has done.
struct Flushed {
  u32 requests;
  bool more;
};

class CompletionQueue : public hnsx_rcu_head, os::NonMovable {
 public:
  CompletionQueue(const hw::Cqc& cqc, EventSource completions, EventSource errors,
                  Counters& counters);

  // Holds the queue's lock for several entries.
  class Batch : os::NonMovable {
   public:
    explicit Batch(CompletionQueue& queue) : queue_(queue), guard_(queue.lock_) {}
    void post(const hw::Cqe& cqe) { queue_.post_locked(cqe, false, nullptr); }

   private:
    CompletionQueue& queue_;
    const os::IrqSpinGuard guard_;
  };

  // All work in any context.
  void post(const hw::Cqe& cqe, bool solicited, const hw::CqeData* data = nullptr);
  void consumed_up_to(u32 index) { consumer_.ring(index); }
  void arm(hw::CqArm arm);
  // For an owner whose arm doorbells cannot be seen. Ends if one does arrive.
  void stay_armed() { arm_ = after_event_ = hw::CqArm::Next; }
  // An event then waits for `count` completions, but no longer than `period` nanoseconds.
  void moderate(u32 count, u32 period);
  // False if the new ring has no room for the unpolled entries.
  bool move_to(const hw::Cqc& cqc);
  void report(hw::Cqc& cqc);
  void retire();

  // A completion was lost, so the QPs that feed this queue must fail.
  bool overflowed() const { return state_.load(std::memory_order_relaxed) != hw::CqState::Valid; }

  const char* device() const { return counters_.device(); }

  u32 users = 0;  // QPs and XRC SRQs; under the command lock

 private:
  u32 unpolled_locked() const {
    lock_.assert_held();
    return (producer_ - consumer_.load()) & (2 * depth_ - 1);
  }
  void post_locked(const hw::Cqe& cqe, bool solicited, const hw::CqeData* data);
  void announce_locked();
  void fire_locked();
  void period_ended();

  Counters& counters_;
  const u32 entry_size_;
  const bool has_timestamps_;
  const bool ignores_overrun_;
  hnsx_timer timer_;
  SharedIndex consumer_;

  os::SpinLock<CompletionQueue> lock_{"hnsx_soft cq"};  // guards what follows, and the ring
  EventSource completions_;
  EventSource errors_;
  PagedBuffer ring_;
  u32 depth_;
  std::atomic<hw::CqState> state_{hw::CqState::Valid};
  hw::CqArm arm_ = hw::CqArm::None;
  hw::CqArm after_event_ = hw::CqArm::None;
  bool owes_event_ = false;  // at the end of the period
  u16 moderation_count_ = 0;
  u32 moderation_period_ = 0;
  // Counts of entries: all; those up to the last solicited one; those that an event has covered.
  u64 producer_ = 0;
  u64 solicited_ = 0;
  u64 announced_ = 0;
};

}  // namespace hnsx::engine
