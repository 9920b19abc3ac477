// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Gives QPs their turns, round robin, in a tasklet on the CPU that made them runnable.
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

  ~Scheduler();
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

  class alignas(64) CpuQueue : os::NonMovable {
   public:
    CpuQueue(Scheduler& scheduler, u32 cpu) : scheduler_(scheduler), cpu_(cpu) {}
    ~CpuQueue();

    void push(Runnable& runnable);
    bool push_if_recent(Runnable& runnable);

   private:
    bool is_active();
    bool begin_pass();
    Runnable* pop();
    void run();

    Scheduler& scheduler_;
    const u32 cpu_;
    os::SpinLock<CpuQueue> lock_{"hnsx_soft run queue"};  // guards the next three
    util::Fifo<Runnable> queue_;
    u32 pass_ = 0;
    bool active_ = false;  // the tasklet will look at the queue again
    os::Tasklet tasklet_{os::call<CpuQueue, &CpuQueue::run>, this};
  };

  static bool mark_queued(Runnable& runnable) {
    return (runnable.flags_.fetch_or(kQueued) & (kQueued | kDisposed)) == 0;
  }

  std::span<CpuQueue> queues_;
};

}  // namespace hnsx::engine
