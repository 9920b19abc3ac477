// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The one CPU: its contexts and locks, and the order in which deferred work gets it.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <map>
#include <utility>

#include "os/cpu.h"
#include "os/mutex.h"
#include "os/rcu.h"
#include "os/softirq.hpp"
#include "os/spare_thread.h"
#include "os/spinlock.h"
#include "os/timer.h"
#include "sim/kernel.hpp"

struct hnsx_spare_thread {
  void (*run)(void*);
  void* arg;
};

namespace hnsx::sim {
namespace {

// Work takes time, so that a busy wait reaches what it waits for.
constexpr u64 kTick = kMicrosecond;
constexpr u32 kSoftirqRounds = 10;

struct Event {
  std::function<void()> run;
  const void* owner;
};

u64 clock = kSecond;
u32 bh_depth;
u32 locks_held;
u32 readers;
std::multimap<u64, Event> events;
std::deque<hnsx_tasklet*> tasklets;
std::function<void()> tasklet_observer;
std::function<void(const void*, std::string_view)> lock_observer;
std::map<const void*, const char*> lock_names;
bool is_cpu_wanted;
std::deque<hnsx_spare_thread*> woken_threads;
std::deque<std::pair<hnsx_rcu_head*, void (*)(hnsx_rcu_head*)>> rcu_callbacks;

template <class T>
T take_first(std::deque<T>& queue) {
  const T first = queue.front();
  queue.pop_front();
  return first;
}

template <class T>
bool holds(const std::deque<T*>& queue, const T* element) {
  return std::ranges::find(queue, element) != queue.end();
}

void run_softirqs() {
  bh_depth++;
  for (u32 round = 0; round < kSoftirqRounds && !tasklets.empty(); round++) {
    for (size_t left = tasklets.size(); left > 0; left--) {
      const hnsx_tasklet* tasklet = take_first(tasklets);
      tasklet->run(tasklet->arg);
      if (tasklet_observer) tasklet_observer();
    }
    clock += kTick;
  }
  bh_depth--;
}

// Also a quiescent point: memory is freed as early as RCU allows, so that ASan sees late users.
void run_what_is_due() {
  const os::BhGuard bh;
  while (!rcu_callbacks.empty()) {
    const auto [head, reclaim] = take_first(rcu_callbacks);
    reclaim(head);
  }
  while (!events.empty() && events.begin()->first <= clock)
    events.extract(events.begin()).mapped().run();
}

void lock(hnsx_spinlock* spinlock) {
  require(std::exchange(spinlock->storage[0], 1) == 0, "a spinlock is not taken twice");
  locks_held++;
  if (lock_observer) lock_observer(spinlock, lock_names.at(spinlock));
}

}  // namespace

void require(bool holds, const char* rule) {
  if (holds) return;
  std::fprintf(stderr, "broken rule: %s\n", rule);
  std::abort();
}

void require_may_sleep() {
  require(bh_depth == 0 && locks_held == 0 && readers == 0, "atomic code does not sleep");
}

void after(u64 delay, std::function<void()> event, const void* owner) {
  events.emplace(clock + delay, Event{std::move(event), owner});
}

void cancel_events_of(const void* owner) {
  std::erase_if(events, [owner](const auto& entry) { return entry.second.owner == owner; });
}

bool run_until(const std::function<bool()>& done, u64 limit) {
  require_may_sleep();
  for (const u64 end = clock + limit;;) {
    run_what_is_due();
    if (done()) return true;
    if (clock >= end) return false;
    if (tasklets.empty())
      clock = std::max(clock, events.empty() ? end : std::min(end, events.begin()->first));
  }
}

void run_for(u64 duration) {
  run_until([] { return false; }, duration);
}

void after_each_tasklet(std::function<void()> observer) { tasklet_observer = std::move(observer); }

void at_each_lock(std::function<void(const void*, std::string_view)> observer) {
  lock_observer = std::move(observer);
}

bool run_spare_threads(bool cpu_is_wanted) {
  is_cpu_wanted = cpu_is_wanted;
  const bool any = !woken_threads.empty();
  while (!woken_threads.empty()) {
    const hnsx_spare_thread* thread = take_first(woken_threads);
    thread->run(thread->arg);
  }
  return any;
}

}  // namespace hnsx::sim

using namespace hnsx::sim;

void hnsx_bh_disable() { bh_depth++; }

void hnsx_bh_enable() {
  if (--bh_depth == 0) run_softirqs();
}

u32 hnsx_cpu_count() { return 2; }
u32 hnsx_this_cpu() { return 0; }
u32 hnsx_neighbour_cpu() { return 1; }

void hnsx_tasklet_init(hnsx_tasklet* tasklet, void (*run)(void*), void* arg) {
  *tasklet = {{}, {}, run, arg};
}

void hnsx_tasklet_schedule(hnsx_tasklet* tasklet) {
  if (!holds(tasklets, tasklet)) tasklets.push_back(tasklet);
}

// The second CPU's work takes its turn on the first, as if it were offline.
void hnsx_tasklet_schedule_on(hnsx_tasklet* tasklet, u32 /*cpu*/) {
  hnsx_tasklet_schedule(tasklet);
}

void hnsx_tasklet_wait(hnsx_tasklet* tasklet) {
  require_may_sleep();
  while (holds(tasklets, tasklet)) run_softirqs();
}

void hnsx_spin_init(hnsx_spinlock* spinlock, hnsx_lock_class* /*kind*/, const char* name) {
  *spinlock = {};
  lock_names[spinlock] = name;
}

void hnsx_spin_lock(hnsx_spinlock* spinlock) {
  require(bh_depth > 0, "a plain spinlock is taken with bottom halves off");
  lock(spinlock);
}

void hnsx_spin_lock_nested(hnsx_spinlock* spinlock) { hnsx_spin_lock(spinlock); }

bool hnsx_spin_trylock(hnsx_spinlock* spinlock) {
  hnsx_spin_lock(spinlock);
  return true;
}

void hnsx_spin_unlock(hnsx_spinlock* spinlock) {
  require(std::exchange(spinlock->storage[0], 0) == 1, "only a held spinlock is released");
  locks_held--;
}

hnsx_spinlock* hnsx_lock_of_line(const void* /*address*/) {
  static hnsx_spinlock only;
  return &only;
}

void hnsx_spin_assert_held(const hnsx_spinlock* spinlock) {
  require(spinlock->storage[0] == 1, "a function that needs a spinlock has it");
}

unsigned long hnsx_spin_lock_irqsave(hnsx_spinlock* spinlock) {
  lock(spinlock);
  return 0;
}

void hnsx_spin_unlock_irqrestore(hnsx_spinlock* spinlock, unsigned long /*flags*/) {
  hnsx_spin_unlock(spinlock);
}

void hnsx_mutex_init(hnsx_mutex* mutex, hnsx_lock_class* /*kind*/, const char* /*name*/) {
  *mutex = {};
}

void hnsx_mutex_destroy(hnsx_mutex* mutex) { require(mutex->storage[0] == 0, "a mutex ends free"); }

void hnsx_mutex_lock(hnsx_mutex* mutex) {
  require_may_sleep();
  require(std::exchange(mutex->storage[0], 1) == 0, "a mutex is not taken twice");
}

void hnsx_mutex_unlock(hnsx_mutex* mutex) {
  require(std::exchange(mutex->storage[0], 0) == 1, "only a held mutex is released");
}

void hnsx_mutex_assert_held(const hnsx_mutex* mutex) {
  require(mutex->storage[0] == 1, "a function that needs a mutex has it");
}

void hnsx_cpu_relax() {
  require(bh_depth == 0, "a CPU does not wait for itself");
  hnsx::sim::clock += kTick;
  run_what_is_due();
}

void hnsx_rcu_read_lock() { readers++; }
void hnsx_rcu_read_unlock() { readers--; }

void hnsx_rcu_call(hnsx_rcu_head* head, void (*reclaim)(hnsx_rcu_head*)) {
  rcu_callbacks.emplace_back(head, reclaim);
}

void hnsx_rcu_synchronize() { run_for(0); }
void hnsx_rcu_barrier() { run_for(0); }

u64 hnsx_now() { return hnsx::sim::clock; }
u64 hnsx_wall_clock() { return hnsx::sim::clock; }

void hnsx_timer_init(hnsx_timer* timer, void (*expire)(void*), void* arg) {
  *timer = {{}, expire, arg};
}

void hnsx_timer_start(hnsx_timer* timer, u64 deadline) {
  hnsx_timer_cancel(timer);
  events.emplace(deadline, Event{[timer] { timer->expire(timer->arg); }, timer});
}

void hnsx_timer_cancel(hnsx_timer* timer) { cancel_events_of(timer); }

hnsx_spare_thread* hnsx_spare_thread_start(const char* /*name*/, void (*run)(void*), void* arg) {
  return allocation_fails() ? nullptr : new hnsx_spare_thread{run, arg};
}

void hnsx_spare_thread_wake(hnsx_spare_thread* thread) {
  if (!holds(woken_threads, thread)) woken_threads.push_back(thread);
}

void hnsx_spare_thread_stop(hnsx_spare_thread* thread) {
  require_may_sleep();
  std::erase(woken_threads, thread);
  delete thread;
}

void hnsx_preempt_disable() {}
void hnsx_preempt_enable() {}
void hnsx_cpu_offer() { require_may_sleep(); }
bool hnsx_cpu_wanted() { return is_cpu_wanted; }
