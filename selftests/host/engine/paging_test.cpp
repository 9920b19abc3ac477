// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Waiting for the pages of on-demand regions.
#include <random>

#include "fixture.hpp"
#include "queue/address_vector.hpp"
#include "rig/paged_mr.hpp"

namespace hnsx::test {
namespace {

constexpr u32 kSize = Link::kRegionSize;

class Paging : public BothWires {
 protected:
  Fault next_fault() {
    sim::require(sim::run_until([this] { return !far.faults.empty(); }), "a fault is raised");
    EXPECT_EQ(far.faults.size(), 1U);
    return std::exchange(far.faults, {}).front();
  }

  void resolve_until(const Cq& cq) {
    while (settle(), cq.empty()) ASSERT_TRUE(paged.resolve(next_fault()));
  }

  void start_write() {
    link.local.write(0, pattern(kSize));
    link.client.post(request(WqeOpcode::Write, paged->all()), {link.local.all()});
  }

  void finish_write() {
    paged.present();
    EXPECT_EQ(next_send(link.client).status(), CqeStatus::Success);
    EXPECT_EQ(paged.present().read(), pattern(kSize));
  }

  Link link{near, far};
  PagedMr paged{far, kSize};
};

INSTANTIATE_FOR_BOTH_WIRES(Paging);

TEST_P(Paging, AShortWaitCostsNoPacket) {
  start_write();
  const Fault first = next_fault();
  EXPECT_TRUE(first.writes);
  EXPECT_EQ(hr_reg_read(first.page, FAULT_ADDRESS), Mr::kStart);
  EXPECT_EQ(hr_reg_read(first.page, FAULT_LENGTH), kSize);
  paged.resolve(first);
  resolve_until(link.client.send_cq);
  finish_write();
  EXPECT_EQ(near.counter(Counter::Retransmissions) + near.counter(Counter::RnrNaksReceived), 0U);
}

TEST_P(Paging, ALongWaitOutlastsTheRetriesWhileOtherQpsGoOn) {
  Link other_link(near, far);
  start_write();
  const Fault fault = next_fault();
  sim::run_for(30 * kSecond);
  EXPECT_EQ(perform(other_link.client, request(WqeOpcode::Read, other_link.remote.all()),
                    {other_link.local.all()}),
            CqeStatus::Success);
  EXPECT_TRUE(link.client.send_cq.empty() && far.faults.empty());
  EXPECT_GT(near.counter(Counter::RnrNaksReceived), 0U);
  paged.resolve(fault);
  finish_write();
}

TEST_P(Paging, AReadOutlastsTheRetriesToo) {
  paged.present().write(0, pattern(kSize));
  paged.unmap(2);
  link.client.post(request(WqeOpcode::Read, paged->all()), {link.local.all()});
  const Fault fault = next_fault();
  EXPECT_FALSE(fault.writes);
  sim::run_for(30 * kSecond);
  paged.resolve(fault);
  EXPECT_EQ(next_send(link.client).status(), CqeStatus::Success);
  EXPECT_EQ(link.local.read(), pattern(kSize));
}

TEST_P(Paging, TheRequestersOwnWaitUsesUpNoRetries) {
  link.local.write(0, pattern(kSize));
  link.server.post(request(WqeOpcode::Read, link.local.all()), {paged->all()});
  Fault fault = next_fault();
  sim::run_for(30 * kSecond);
  paged.present();
  paged.resolve(fault);
  EXPECT_EQ(next_send(link.server).status(), CqeStatus::Success);

  paged.unmap(1);
  link.server.post(request(WqeOpcode::Write, link.local.all()), {paged->all()});
  fault = next_fault();
  sim::run_for(30 * kSecond);
  paged.resolve(fault);
  EXPECT_EQ(next_send(link.server).status(), CqeStatus::Success);
  EXPECT_EQ(link.local.read(), pattern(kSize));
}

TEST_P(Paging, FaultsDoNotKeepTheRetryTimerFromRunningOut) {
  link.local.write(0, pattern(kSize));
  paged.present();
  ASSERT_EQ(perform(link.server, request(WqeOpcode::Write, link.local.all()), {paged->all()}),
            CqeStatus::Success);
  link.client.move_to(QpState::Reset);
  link.server.post(request(WqeOpcode::Write, link.local.sge(0, 2000)), {paged->sge(0, 2000)});
  for (u32 step = 0; link.server.send_cq.empty(); step++) {
    ASSERT_LT(step, 100'000U);
    for (const Fault& fault : std::exchange(far.faults, {})) paged.resolve(fault);
    settle();
    paged.unmap_all();
  }
  EXPECT_EQ(next_send(link.server).status(), CqeStatus::RetryExceeded);
}

TEST_P(Paging, AnAnswerToAnotherFaultIsIgnoredAndLaterMeansAskAgain) {
  start_write();
  const Fault fault = next_fault();
  Fault stale = fault;
  stale.token ^= 1;
  far.answer(stale, PageAnswer::Denied);
  far.answer(fault, PageAnswer::Later);
  far.answer(fault, PageAnswer::Denied);
  settle();
  EXPECT_TRUE(far.faults.empty());
  paged.resolve(next_fault());
  finish_write();
}

TEST_P(Paging, ADeniedPageIsAnAccessError) {
  start_write();
  far.answer(next_fault(), PageAnswer::Denied);
  EXPECT_EQ(next_send(link.client).status(), CqeStatus::RemoteAccess);
}

TEST_P(Paging, AQpCanBeResetWhileItWaits) {
  start_write();
  const Fault fault = next_fault();
  link.server.move_to(QpState::Reset);
  paged.resolve(fault);
  EXPECT_EQ(next_send(link.client).status(), CqeStatus::RetryExceeded);
  EXPECT_TRUE(paged.present().untouched());
}

TEST_P(Paging, DatagramsWaitInOrder) {
  constexpr u32 kEach = 2000, kGrh = 40, kCount = 5;
  Qp sender(near, with(QPC_TST, Service::Ud)), receiver(far, with(QPC_TST, Service::Ud));
  for (Qp* qp : {&sender, &receiver}) qp->connect({}, 0);
  link.local.write(0, pattern(kSize));
  queue::AddressVector path{};
  path.dgid = far.address();
  SendWqe wqe = request(WqeOpcode::Send);
  queue::set_destination(wqe, path, receiver.qpn, Qp::kQkey);
  for (u32 index = 0; index < kCount; index++) {
    receiver.post_receive({paged->sge(index * kEach, kEach)});
    sender.post(wqe, {link.local.sge(index, kEach - kGrh)});
  }
  for (u32 index = 0; index < kCount; index++) {
    resolve_until(receiver.receive_cq);
    ASSERT_EQ(next_receive(receiver).wr_id, index);
  }
  for (u32 index = 0; index < kCount; index++)
    EXPECT_EQ(paged.present().read(index * kEach + kGrh, kEach - kGrh),
              link.local.read(index, kEach - kGrh));
}

// Pages go and faults are answered at random times, on a network that loses and reorders.
TEST_P(Paging, DataIsExactWhilePagesComeAndGo) {
  using enum WqeOpcode;
  network.faults = {.loss = 0.03, .duplication = 0.02, .reordering = 0.03};
  std::mt19937 random(1);
  PagedMr own(near, kSize);
  const auto page_at_random = [&] {
    sim::run_for(random() % 300 * kMicrosecond);
    if (random() % 3 == 0) (random() % 2 ? own : paged).unmap(random() % own.pages());
    for (const Fault& fault : std::exchange(near.faults, {}))
      own.resolve(fault) || paged.resolve(fault);
    for (const Fault& fault : std::exchange(far.faults, {})) paged.resolve(fault);
  };

  constexpr u32 kCounterAt = -Mr::kStart % 8, kDataAt = 32, kHalf = (kSize - kDataAt) / 2;
  for (u32 round = 0; round < 300; round++) {
    const u32 length = 1 + random() % kHalf;
    own.present().write(kDataAt, pattern(length, round));
    own.unmap_all();
    paged.unmap_all();
    if (round % 2) link.server.post_receive({paged->sge(kDataAt, length)});
    link.client.post(request(round % 2 ? Send : Write, paged->sge(kDataAt, length)),
                     {own->sge(kDataAt, length)});
    SendWqe addition = request(FetchAdd, paged->sge(kCounterAt, 8));
    queue::set_fetch_add(addition, 1);
    link.client.post(addition, {own->sge(kCounterAt, 8)});
    link.client.post(request(Read, paged->sge(kDataAt, length)),
                     {own->sge(kDataAt + kHalf, length)});

    for (u32 left = 3, steps = 0; left > 0; page_at_random()) {
      ASSERT_LT(steps++, 100'000U) << "round " << round;
      for (; const std::optional completion = link.client.poll_send(); left--)
        ASSERT_EQ(completion->status(), CqeStatus::Success) << "round " << round;
    }
    ASSERT_EQ(link.server.poll_receive().has_value(), round % 2);
    ASSERT_EQ(own.present().word(kCounterAt), round);
    ASSERT_EQ(own.present().read(kDataAt + kHalf, length), pattern(length, round));
  }
}

}  // namespace
}  // namespace hnsx::test
