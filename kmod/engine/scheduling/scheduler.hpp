// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Gives QPs their turns, round robin, on the CPU that made them runnable: in a tasklet, or at once
// for a caller that has an InlinePass.
//
// So the work that a system call, a packet or a timer brings is done before that CPU goes back to
// an application, and no thread has to win it from one that polls. A QP that streams is worth an
// interrupt to another CPU, and may ask for that.
//
// Frames that leave from two CPUs can overtake each other in the network stack's per-CPU queues.
// So a QP that has sent stays on its CPU until that has been round its softirqs once.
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

  // With bottom halves off. True if work is left. May be called on several CPUs at once.
  virtual bool take_turn(Budget& budget) = 0;

  Runnable* next = nullptr;

 protected:
  ~Runnable() = default;

 private:
  friend class Scheduler;

  struct alignas(u32) Pass {
    u16 cpu;
    u16 number;
  };

  // Frees the object once no RCU reader can hold it.
  virtual void reclaim() = 0;

  std::atomic<u8> flags_{0};
  std::atomic<u16> last_cpu_{0};  // written by whoever has marked the object as queued
  std::atomic<Pass> last_sent_{};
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

  // For a turn, under the object's lock. While the first is true, the turn should do nothing but
  // ask for another, which will be where the frames are.
  bool has_frames_elsewhere(const Runnable& runnable) const;
  void note_frames_sent(Runnable& runnable);

  // Takes over an unpublished object, which may still be waiting for a turn, and frees it.
  static void dispose(Runnable& runnable);

 private:
  // What a pass sends is received, or leaves, before the next.
  static constexpr s32 kPass = kTurn;
  static constexpr u32 kNoCpu = ~0U;
  static constexpr u8 kQueued = 1;
  static constexpr u8 kDisposed = 2;
  static constexpr u8 kLeaving = 4;

  class alignas(os::kCacheLine) CpuQueue : os::NonMovable {
   public:
    CpuQueue(Scheduler& scheduler, u32 cpu) : scheduler_(scheduler), cpu_(cpu) {}
    ~CpuQueue();

    void push(Runnable& runnable);
    bool push_if_in_pass(Runnable& runnable, u16 pass);
    bool is_in_pass(u16 pass) const { return has_sent_ && pass_ == pass; }

    // On its own CPU.
    void enter();
    void leave();
    Runnable::Pass note_frames_sent();

   private:
    bool is_active();
    Runnable* begin_pass();
    Runnable* next_in_pass(bool is_spent);
    void run();
    void give_turn(Runnable& runnable, Budget& pass);

    Scheduler& scheduler_;
    const u32 cpu_;
    // For this CPU alone, which includes its interrupts.
    std::atomic<u8> inline_passes_{0};
    std::atomic<bool> owes_pass_{false};

    // Guards what follows. The pass that is under way may also set has_sent_ without it.
    os::SpinLock<CpuQueue> lock_{"hnsx_soft run queue"};
    util::Fifo<Runnable> queue_;
    std::atomic<u16> pass_{0};
    std::atomic<u32> running_on_{kNoCpu};  // another than its own, if that is offline
    std::atomic<bool> has_sent_{false};    // in that pass, so another will follow
    bool active_ = false;                  // a pass will look at the queue again
    os::Tasklet tasklet_{os::call<CpuQueue, &CpuQueue::run>, this};
  };

  void enqueue(Runnable& runnable, u32 cpu);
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
