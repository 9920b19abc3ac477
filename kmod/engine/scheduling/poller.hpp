// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Polls busy users' doorbells from a spare CPU, so that they post with no system call.
//
// Nothing depends on it. It shows as awake only while it holds a CPU, so when none is spare the
// posters go on doing their own work, and never wait for a thread.
#pragma once

#include <atomic>

#include "engine/scheduling/scheduler.hpp"
#include "os/spare_thread.h"
#include "os/spinlock.hpp"
#include "util/fifo.hpp"

namespace hnsx::engine {

class Pollable : os::NonMovable {
 public:
  // With bottom halves off. True if there was work.
  virtual bool poll() = 0;
  // While awake, a poll is sure to follow.
  virtual void set_awake(bool awake) = 0;

  Pollable* next = nullptr;

 protected:
  ~Pollable() = default;

 private:
  friend class Poller;

  // Hints, which the user's threads write with no lock.
  std::atomic<bool> in_call_{false};
  std::atomic<u64> last_call_ended_{0};

  // Written under the poller's lock.
  std::atomic<bool> watched_{false};
  bool awake_ = false;
  bool was_busy_ = false;
  u64 last_work_ = 0;
};

class Poller : os::NonMovable {
 public:
  // How long, in nanoseconds, to spin for a user who has stopped posting.
  static constexpr u64 kPatience = 50'000;

  explicit Poller(Scheduler& scheduler) : scheduler_(scheduler) {}
  ~Poller();
  bool start();

  // From process context. The first does the work that is there, for a user who found us asleep.
  void serve_call(Pollable& pollable);
  void forget(Pollable& pollable);

 private:
  // The longest stretch with preemption off, if no other task asks sooner.
  static constexpr u64 kStint = 1'000'000;
  static constexpr u64 kLongestBackoff = 4'000'000;

  // What the thread does after a sweep.
  enum class Next : u8 { Poll, Pause, Sleep };

  void watch(Pollable& pollable, u64 now);
  void run();
  void give_up();
  bool sweep(Next next);
  void doze_locked(Pollable& pollable);

  Scheduler& scheduler_;
  hnsx_spare_thread* thread_ = nullptr;
  // While the thread finds no CPU spare, it is woken less and less often. It alone writes these.
  std::atomic<u64> resume_at_{0};
  u64 backoff_ = 0;
  os::SpinLock<Poller> lock_{"hnsx_soft poller"};  // guards watched_
  util::Fifo<Pollable> watched_;
};

}  // namespace hnsx::engine
