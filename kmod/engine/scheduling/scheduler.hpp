// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Gives QPs their turns, round robin, on the CPU that made them runnable: in a tasklet, or at once
// for a caller that has an InlinePass.
//
// So the work that a system call, a packet or a timer brings is done before that CPU goes back to
// an application, and no thread has to win it from one that polls. A QP that streams is worth an
// interrupt to another CPU, and may ask for that.
//
// Frames that leave from two CPUs can overtake each other in the network stack's per-CPU queues.
// So a QP stays on its CPU until that has been round its softirqs once since the last turn.
#pragma once

#include <atomic>

#include "engine/congestion/wait_queue.hpp"
#include "engine/transport/wire.hpp"
#include "os/aligned_array.hpp"
#include "os/cpu.h"
#include "os/rcu.hpp"
#include "os/softirq.hpp"
#include "util/fifo.hpp"

namespace hnsx::engine {

class Runnable : public Wakeable, public hnsx_rcu_head, os::NonMovable {
 public:
  Runnable() : hnsx_rcu_head{} {}

  struct Outcome {
    bool has_more;
    bool uses_network;
  };

  // With bottom halves off. May be called on several CPUs at once.
  virtual Outcome take_turn(Budget& budget) = 0;

  Runnable* next = nullptr;

 protected:
  ~Runnable() = default;

 private:
  friend class Scheduler;

  // Frees the object once no RCU reader can hold it.
  virtual void reclaim() = 0;

  std::atomic<u8> flags_{0};
  // Where and when the last turn was. Written by whoever has marked the object as queued.
  std::atomic<u16> last_cpu_{0};
  u32 pass_ = 0;
};

// On which CPU the next turn should be.
enum class Place : u8 {
  Here,
  AsBefore,
  NotHere,  // as before, unless that is here; needs bottom halves off
};

class Scheduler : os::NonMovable {
 public:
  static constexpr s32 kTurn = 32;

  class InlinePass;

  bool start();
  u32 cpus() const { return queues_.size(); }

  // Any context, for an RCU reader.
  void schedule(Runnable& runnable, Place place = Place::Here);

  // Takes over an unpublished object, which may still be waiting for a turn, and frees it.
  static void dispose(Runnable& runnable);

 private:
  // What a pass sends is received, or leaves, before the next.
  static constexpr s32 kPass = kTurn;
  static constexpr u8 kQueued = 1;
  static constexpr u8 kDisposed = 2;
  static constexpr u8 kLeaving = 4;

  class alignas(os::kCacheLine) CpuQueue : os::NonMovable {
   public:
    CpuQueue(Scheduler& scheduler, u32 cpu) : scheduler_(scheduler), cpu_(cpu) {}
    ~CpuQueue();

    void push(Runnable& runnable);
    bool push_if_recent(Runnable& runnable);

    // On its own CPU.
    void enter();
    void leave();

   private:
    bool is_active();
    Runnable* begin_pass();
    Runnable* next_in_pass(bool is_spent, bool has_used_network);
    Runnable* pop_locked();
    void run();
    bool give_turn(Runnable& runnable, Budget& pass);

    Scheduler& scheduler_;
    const u32 cpu_;
    // For this CPU alone, which includes its interrupts.
    std::atomic<u8> inline_passes_{0};
    std::atomic<bool> owes_pass_{false};

    os::SpinLock<CpuQueue> lock_{"hnsx_soft run queue"};  // guards the next three
    util::Fifo<Runnable> queue_;
    u32 pass_ = 0;
    bool active_ = false;  // a pass will look at the queue again
    os::Tasklet tasklet_{os::call<CpuQueue, &CpuQueue::run>, this};
  };

  static bool mark_queued(Runnable& runnable) {
    return (runnable.flags_.fetch_or(kQueued) & (kQueued | kDisposed)) == 0;
  }

  os::AlignedArray<CpuQueue> queues_;
};

// If this CPU's run queue is idle, the turns that are asked for meanwhile are taken as the
// outermost of these ends, which spares them a tasklet. Bottom halves must be off, and at that end
// no lock held.
class [[nodiscard]] Scheduler::InlinePass : os::NonMovable {
 public:
  explicit InlinePass(Scheduler& scheduler) : queue_(scheduler.queues_[hnsx_this_cpu()]) {
    queue_.enter();
  }
  ~InlinePass() { queue_.leave(); }

 private:
  CpuQueue& queue_;
};

}  // namespace hnsx::engine
