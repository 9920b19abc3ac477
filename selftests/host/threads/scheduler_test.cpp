// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The engine's scheduler and poller, on several CPUs at once.
#include "engine/scheduling/scheduler.hpp"

#include <gtest/gtest.h>

#include <chrono>
#include <thread>

#include "cpus.hpp"
#include "engine/scheduling/poller.hpp"
#include "os/cpu.h"

namespace hnsx::test {
namespace {

using namespace engine;

constexpr u32 kRounds = 2000;

bool eventually(const std::function<bool()>& holds) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
  while (!holds() && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
  return holds();
}

// Does one unit of its work in each turn.
struct Task final : Runnable {
  bool take_turn(Budget& budget) override {
    budget.spend(Scheduler::kTurn / 2);
    cpus_used |= 1U << hnsx_this_cpu();
    if (sends_through) sends_through->note_frames_sent(*this);
    u32 left = work.load();
    while (left != 0 && !work.compare_exchange_weak(left, left - 1)) {
    }
    return left > 1;
  }

  void wake() override { ADD_FAILURE() << "the scheduler itself wakes nothing"; }
  void reclaim() override { reclaimed++; }

  Scheduler* sends_through = nullptr;
  std::atomic<u32> work = 0;
  std::atomic<u32> reclaimed = 0;
  std::atomic<u32> cpus_used = 0;
};

class SchedulerOnManyCpus : public testing::Test {
 protected:
  SchedulerOnManyCpus() {
    EXPECT_TRUE(scheduler.start());
    for (u32 index = 1; index < tasks.size(); index += 2) tasks[index].sends_through = &scheduler;
  }

  void give_work(Task& task, u32 round) {
    constexpr Place kPlaces[] = {Place::Here, Place::AsBefore, Place::NotHere};
    task.work++;
    scheduler.schedule(task, kPlaces[round % std::size(kPlaces)]);
  }

  Cpus cpus;
  std::array<Task, 64> tasks;
  Scheduler scheduler;
};

TEST_F(SchedulerOnManyCpus, LosesNoWakeUp) {
  Cpus::repeat_on_each(kRounds, [&](u32 round) { give_work(tasks[round % 5], round); });
  for (const Task& task : tasks) EXPECT_TRUE(eventually([&] { return task.work == 0; }));
}

TEST_F(SchedulerOnManyCpus, LosesNoWakeUpAmongInlinePasses) {
  Cpus::repeat_on_each(kRounds, [&](u32 round) {
    std::optional<Scheduler::InlinePass> pass;
    if (round % 2 == 0) pass.emplace(scheduler);
    give_work(tasks[round % 5], round);
  });
  for (const Task& task : tasks) EXPECT_TRUE(eventually([&] { return task.work == 0; }));
}

// Has one turn on CPU 1, inline. While that CPU is kept from its next pass, CPU 2 asks for another.
struct Hop {
  u32 cpus_used(bool sends) {
    task.sends_through = sends ? &scheduler : nullptr;
    Cpus::repeat_on_each(1, [this](u32) {
      if (hnsx_this_cpu() == 1) begin();
      if (hnsx_this_cpu() == 2) follow();
    });
    EXPECT_TRUE(eventually([this] { return task.work == 0; }));
    return task.cpus_used;
  }

  void run_inline() {
    const Scheduler::InlinePass pass(scheduler);
    task.work++;
    scheduler.schedule(task);
  }

  void begin() {
    run_inline();
    step = 1;
    eventually([this] { return step == 2; });
  }

  void follow() {
    eventually([this] { return step == 1; });
    run_inline();
    step = 2;
  }

  Scheduler& scheduler;
  Task& task;
  std::atomic<u32> step = 0;
};

TEST_F(SchedulerOnManyCpus, KeepsWorkWhereItsFramesAre) {
  EXPECT_EQ((Hop{scheduler, tasks[0]}.cpus_used(true)), 1U << 1);
}

TEST_F(SchedulerOnManyCpus, MovesWorkThatHasSentNothing) {
  EXPECT_EQ((Hop{scheduler, tasks[0]}.cpus_used(false)), 1U << 1 | 1U << 2);
}

TEST_F(SchedulerOnManyCpus, MovesWorkOffTheCpuThatAsks) {
  Task& task = tasks[0];
  Cpus::repeat_on_each(1, [&](u32) {
    task.work = 1;
    if (hnsx_this_cpu() == 0) scheduler.schedule(task, Place::NotHere);
  });
  ASSERT_TRUE(eventually([&] { return task.cpus_used != 0; }));
  EXPECT_EQ(task.cpus_used, 1U << 1);
}

// As with a QP, other CPUs may go on scheduling an object until they have been through RCU.
TEST_F(SchedulerOnManyCpus, ReclaimsEachObjectOnce) {
  constexpr u32 kRoundsEach = 30;
  Cpus::repeat_on_each(kRoundsEach * tasks.size(), [&](u32 round) {
    Task& task = tasks[round / kRoundsEach];
    give_work(task, round);
    if (hnsx_this_cpu() == 0 && round % kRoundsEach == kRoundsEach / 2) Scheduler::dispose(task);
  });
  for (const Task& task : tasks) EXPECT_TRUE(eventually([&] { return task.reclaimed != 0; }));
  hnsx_rcu_synchronize();
  for (const Task& task : tasks) EXPECT_EQ(task.reclaimed, 1U);
}

// The protocol of the doorbell slots: a poster that sees the poller awake makes no call.
struct Doorbell final : Pollable {
  bool poll() override { return rung.exchange(0) != 0; }
  void set_awake(bool now) override { awake = now; }

  std::atomic<u32> rung = 0;
  std::atomic<bool> awake = false;
};

TEST(PollerOnManyCpus, MissesNoDoorbell) {
  const Cpus cpus;
  std::array<Doorbell, Cpus::kCount> doorbells;
  Scheduler scheduler;
  ASSERT_TRUE(scheduler.start());
  Poller poller(scheduler);
  ASSERT_TRUE(poller.start());
  Cpus::repeat_on_each(kRounds, [&](u32) {
    Doorbell& doorbell = doorbells[hnsx_this_cpu()];
    doorbell.rung++;
    if (doorbell.awake) {
      EXPECT_TRUE(eventually([&] { return doorbell.rung == 0; }));
    } else {
      poller.serve_call(doorbell);
    }
  });
  for (Doorbell& doorbell : doorbells) {
    poller.forget(doorbell);
    EXPECT_FALSE(doorbell.awake);
  }
}

}  // namespace
}  // namespace hnsx::test
