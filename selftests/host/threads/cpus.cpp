// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "cpus.hpp"

#include <chrono>
#include <condition_variable>
#include <cstring>
#include <deque>
#include <thread>

#include "os/cpu.h"
#include "os/memory.h"
#include "os/rcu.h"
#include "os/softirq.h"
#include "os/spare_thread.h"
#include "os/spinlock.h"
#include "os/timer.h"

namespace hnsx::test {
namespace {

thread_local u32 this_cpu;

// Runs jobs in order. Its lock orders only what a real interrupt or wake-up would.
class Worker {
 public:
  explicit Worker(u32 cpu)
      : thread_([this, cpu](const std::stop_token& stop) { run(stop, cpu); }) {}

  void add(std::function<void()> job) {
    const std::lock_guard guard(mutex_);
    jobs_.push_back(std::move(job));
    added_.notify_one();
  }

 private:
  void run(const std::stop_token& stop, u32 cpu) {
    this_cpu = cpu;
    std::unique_lock guard(mutex_);
    while (added_.wait(guard, stop, [this] { return !jobs_.empty(); })) {
      const std::function<void()> job = std::move(jobs_.front());
      jobs_.pop_front();
      guard.unlock();
      job();
      guard.lock();
    }
  }

  std::mutex mutex_;
  std::condition_variable_any added_;
  std::deque<std::function<void()>> jobs_;
  std::jthread thread_;
};

std::deque<Worker> cpus;

void repeat(u32 round, u32 times, const std::function<void(u32)>& work, std::atomic<u32>& busy) {
  if (round == times) {
    busy--;
    return;
  }
  work(round);
  cpus[this_cpu].add([=, &work, &busy] { repeat(round + 1, times, work, busy); });
}

std::atomic_ref<u8> is_scheduled(hnsx_tasklet* tasklet) {
  return std::atomic_ref(tasklet->storage[0]);
}

}  // namespace

Cpus::Cpus() {
  for (u32 cpu = 0; cpu < kCount; cpu++) cpus.emplace_back(cpu);
}

Cpus::~Cpus() { cpus.clear(); }

void Cpus::repeat_on_each(u32 times, const std::function<void(u32)>& work) {
  std::atomic<u32> busy = kCount;
  for (Worker& cpu : cpus) cpu.add([&] { repeat(0, times, work, busy); });
  while (busy != 0) std::this_thread::yield();
}

}  // namespace hnsx::test

using namespace hnsx::test;

struct hnsx_spare_thread {
  void (*run)(void*);
  void* arg;
  Worker worker{0};
};

u32 hnsx_cpu_count() { return Cpus::kCount; }
u32 hnsx_this_cpu() { return this_cpu; }
u32 hnsx_neighbour_cpu() { return (this_cpu + 1) % Cpus::kCount; }
void hnsx_cpu_relax() { std::this_thread::yield(); }
void hnsx_cpu_offer() { std::this_thread::yield(); }
bool hnsx_cpu_wanted() { return false; }

// A CPU's jobs never interrupt each other.
void hnsx_preempt_disable() {}
void hnsx_preempt_enable() {}
void hnsx_bh_disable() {}
void hnsx_bh_enable() {}

u64 hnsx_wall_clock() { return hnsx_now(); }

u64 hnsx_now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void* hnsx_alloc(size_t size) { return std::memset(std::aligned_alloc(size, size), 0, size); }
void hnsx_free(void* memory) { std::free(memory); }

// Every job is a reader.
void hnsx_rcu_synchronize() { Cpus::repeat_on_each(0, {}); }

void hnsx_tasklet_init(hnsx_tasklet* tasklet, void (*run)(void*), void* arg) {
  *tasklet = {{}, {}, run, arg};
}

void hnsx_tasklet_schedule_on(hnsx_tasklet* tasklet, u32 cpu) {
  if (is_scheduled(tasklet).exchange(1)) return;
  cpus[cpu].add([tasklet] {
    is_scheduled(tasklet).exchange(0);
    tasklet->run(tasklet->arg);
  });
}

void hnsx_tasklet_schedule(hnsx_tasklet* tasklet) { hnsx_tasklet_schedule_on(tasklet, this_cpu); }

void hnsx_tasklet_wait(hnsx_tasklet* tasklet) {
  do hnsx_rcu_synchronize();
  while (is_scheduled(tasklet));
}

void hnsx_spin_init(hnsx_spinlock* lock, hnsx_lock_class* /*kind*/, const char* /*name*/) {
  *lock = {};
}

void hnsx_spin_lock(hnsx_spinlock* lock) {
  while (std::atomic_ref(lock->storage[0]).exchange(1, std::memory_order_acquire)) hnsx_cpu_relax();
}

void hnsx_spin_unlock(hnsx_spinlock* lock) {
  std::atomic_ref(lock->storage[0]).store(0, std::memory_order_release);
}

void hnsx_spin_assert_held(const hnsx_spinlock* lock) {
  if (__atomic_load_n(lock->storage, __ATOMIC_RELAXED) == 0) std::abort();
}

unsigned long hnsx_spin_lock_irqsave(hnsx_spinlock* lock) {
  hnsx_spin_lock(lock);
  return 0;
}

void hnsx_spin_unlock_irqrestore(hnsx_spinlock* lock, unsigned long /*flags*/) {
  hnsx_spin_unlock(lock);
}

hnsx_spare_thread* hnsx_spare_thread_start(const char* /*name*/, void (*run)(void*), void* arg) {
  return new hnsx_spare_thread{run, arg};
}

void hnsx_spare_thread_wake(hnsx_spare_thread* thread) {
  thread->worker.add([thread] { thread->run(thread->arg); });
}

void hnsx_spare_thread_stop(hnsx_spare_thread* thread) { delete thread; }
