// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Doorbell slots, and the poller that watches them.
#include "engine/scheduling/poller.hpp"
#include "fixture.hpp"
#include "os/result.hpp"
#include "uapi/hnsx-abi.h"

namespace hnsx::test {
namespace {

class Slots : public OneDevice {
 protected:
  static constexpr u32 kPage = 70;
  static constexpr u32 kSlot = kPage * HNSX_SLOTS_PER_PAGE + 130;

  Slots() { EXPECT_EQ(bind(kSlot, page, link.client), Errno::Ok); }
  ~Slots() override { hnsx_engine_slots_close(set); }

  Errno bind(u32 slot, const hnsx_slot_page& memory, const Qp& qp) {
    return from_kernel(hnsx_engine_slot_bind(set, slot, dma_of(&memory), qp.qpn));
  }

  // All but the last step of the protocol in hnsx-abi.h.
  void ring(u32 slot, u64 doorbell) {
    const u32 index = slot % HNSX_SLOTS_PER_PAGE;
    page.slots[index] = doorbell;
    page.dirty[index / 64] |= u64{1} << index % 64;
    root.dirty_pages[kPage / 64] |= u64{1} << kPage % 64;
  }

  u64 stage(Qp& qp) { return qp.stage(request(WqeOpcode::Write), {}); }
  void wake() { hnsx_engine_slots_wake(set); }

  hnsx_slot_root root{};
  hnsx_slot_page page{};
  Link link{device, device};
  hnsx_slot_set* set = hnsx_engine_slots_open(device.engine(), dma_of(&root));
};

TEST_F(Slots, BindingChecksTheUsersChoice) {
  const hnsx_slot_page other{};
  EXPECT_EQ(bind(HNSX_SLOT_PAGES * HNSX_SLOTS_PER_PAGE, page, link.server), Errno::Invalid);
  EXPECT_EQ(bind(kSlot, page, link.server), Errno::Busy);
  EXPECT_EQ(bind(kSlot + 1, other, link.server), Errno::Invalid);
  hnsx_engine_slot_unbind(set, kSlot);
  EXPECT_EQ(bind(kSlot + 1, other, link.server), Errno::Ok);

  sim::fail_allocations([] { return true; });
  EXPECT_EQ(bind(0, page, link.client), Errno::NoMemory);
}

TEST_F(Slots, TheWakeUpCallDoesTheWorkOfEveryRungQp) {
  ASSERT_EQ(bind(kSlot + 200, page, link.server), Errno::Ok);
  ring(kSlot, stage(link.client));
  ring(kSlot + 200, stage(link.server));
  wake();
  EXPECT_FALSE(link.client.send_cq.empty() || link.server.send_cq.empty());
  EXPECT_EQ(std::ranges::max(page.dirty), 0U);
  EXPECT_EQ(std::ranges::max(root.dirty_pages), 0U);
}

TEST_F(Slots, TheLastSlotWorks) {
  hnsx_slot_page last{};
  ASSERT_EQ(bind(HNSX_SLOT_PAGES * HNSX_SLOTS_PER_PAGE - 1, last, link.server), Errno::Ok);
  last.slots[HNSX_SLOTS_PER_PAGE - 1] = stage(link.server);
  std::ranges::fill(last.dirty, ~u64{0});
  std::ranges::fill(root.dirty_pages, ~u64{0});
  wake();
  EXPECT_FALSE(link.server.send_cq.empty());
}

TEST_F(Slots, NeitherATagNorAnUnboundSlotReachesAnotherQp) {
  const u64 theirs = stage(link.server);
  stage(link.client);
  ring(kSlot, theirs);
  ring(kSlot + 1, theirs);
  std::ranges::fill(page.dirty, ~u64{0});
  std::ranges::fill(root.dirty_pages, ~u64{0});
  wake();
  settle();
  EXPECT_FALSE(link.client.send_cq.empty());
  EXPECT_TRUE(link.server.send_cq.empty());
}

TEST_F(Slots, AnOccasionalPosterIsNotPolled) {
  for (u32 i = 0; i < 3; i++) {
    wake();
    settle();
  }
  EXPECT_FALSE(sim::run_spare_threads());
}

TEST_F(Slots, ABusyPosterNeedsNoCallUntilThePollerDozes) {
  constexpr u32 kPosts = 40;
  wake();
  wake();
  EXPECT_EQ(root.awake, 0U) << "it has no CPU yet";

  u32 seen_awake = 0;
  for (u32 i = 1; i <= kPosts; i++) {
    const auto post = [&] {
      ring(kSlot, stage(link.client));
      seen_awake += root.awake;
    };
    sim::after(i * 30 * kMicrosecond, post, this);
  }
  EXPECT_TRUE(sim::run_spare_threads());
  sim::cancel_events_of(this);
  EXPECT_EQ(seen_awake, kPosts);
  EXPECT_EQ(root.awake, 0U);
  for (u32 i = 0; i < kPosts; i++) ASSERT_TRUE(link.client.poll_send());
}

TEST_F(Slots, ThePollerKeepsOffACpuThatIsWanted) {
  constexpr u32 kCalls = 2000;
  u32 wake_ups = 0;
  for (u32 call = 0; call < kCalls; call++) {
    wake();
    wake_ups += sim::run_spare_threads(true);
    sim::run_for(10 * kMicrosecond);
  }
  EXPECT_GT(wake_ups, 0U);
  EXPECT_LT(wake_ups, kCalls / 100);

  sim::run_for(5 * kMillisecond);
  wake();
  wake();
  EXPECT_TRUE(sim::run_spare_threads());
}

TEST_F(Slots, AReadWithinTheDeviceNeedsNoTasklet) {
  settle();
  u32 tasklets = 0;
  sim::after_each_tasklet([&tasklets] { tasklets++; });
  ring(kSlot, link.client.stage(request(WqeOpcode::Read, link.remote.all()), {link.local.all()}));
  wake();
  sim::after_each_tasklet({});
  EXPECT_FALSE(link.client.send_cq.empty());
  EXPECT_EQ(tasklets, 0U);
}

TEST_F(Slots, AClosedSetIsNoLongerPolled) {
  wake();
  wake();
  hnsx_engine_slots_close(
      std::exchange(set, hnsx_engine_slots_open(device.engine(), dma_of(&root))));
  ring(kSlot, stage(link.client));
  EXPECT_TRUE(sim::run_spare_threads());
  EXPECT_TRUE(link.client.send_cq.empty());
}

// The poller's thread runs in the middle of its call, as on another CPU, until that CPU is wanted.
struct SlowCaller final : engine::Pollable {
  bool poll() override {
    if (!std::exchange(next_call_is_slow, false)) return false;
    sim::after(10 * engine::Poller::kPatience, [this] {
      awake_at_the_end = awake;
      sim::run_spare_threads(true);
    });
    hnsx_bh_enable();
    sim::run_spare_threads();
    hnsx_bh_disable();
    return true;
  }

  void set_awake(bool now) override { awake = now; }

  bool next_call_is_slow = false;
  bool awake = false;
  bool awake_at_the_end = false;
};

TEST_F(Slots, ThePollerWaitsForTheEndOfALongCall) {
  engine::Scheduler scheduler;
  engine::Poller poller(scheduler);
  ASSERT_TRUE(scheduler.start() && poller.start());
  SlowCaller caller;
  poller.serve_call(caller);
  caller.next_call_is_slow = true;
  poller.serve_call(caller);
  settle();
  EXPECT_TRUE(caller.awake_at_the_end);
}

}  // namespace
}  // namespace hnsx::test
