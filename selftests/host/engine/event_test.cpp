// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// When a CQ raises an event, and that none is lost.
#include <deque>

#include "fixture.hpp"

namespace hnsx::test {
namespace {

class Events : public OneDevice {
 protected:
  size_t fired() {
    settle();
    return std::exchange(device.completion_events, {}).size();
  }

  Link link{device, device};
  Cq& cq = link.server.receive_cq;
};

TEST_F(Events, OneArmingGivesOneEvent) {
  link.send();
  cq.poll();
  cq.arm(false);
  EXPECT_EQ(fired(), 0U);
  link.send();
  link.send();
  EXPECT_EQ(device.completion_events, std::vector{cq.cqn});
}

TEST_F(Events, ArmingReportsAnUnpolledCompletionOnce) {
  link.send();
  for (const size_t expected : {1, 0}) {
    cq.arm(false);
    EXPECT_EQ(fired(), expected);
  }
}

TEST_F(Events, SolicitedOnlyWaitsForASolicitedMessageOrAnError) {
  link.send();
  cq.arm(true);
  link.send();
  EXPECT_EQ(fired(), 0U);
  link.send(queue::kSendSolicited);
  EXPECT_EQ(fired(), 1U);

  cq.arm(true);
  link.server.post_receive({});
  link.server.move_to(QpState::Error);
  EXPECT_EQ(fired(), 1U);
}

TEST_F(Events, SolicitedOnlyDoesNotWeakenAnEarlierArming) {
  cq.arm(false);
  cq.arm(true);
  link.send();
  EXPECT_EQ(fired(), 1U);
}

TEST_F(Events, MoreThanAnEqHoldsAreAllDelivered) {
  device.mask_interrupts(true);
  for (u32 i = 0; i < 5 * Device::kEqDepth; i++) {
    cq.arm(false);
    link.send();
  }
  EXPECT_EQ(fired(), 0U);
  device.mask_interrupts(false);
  EXPECT_EQ(fired(), 5 * Device::kEqDepth);
}

TEST_F(Events, NoneIsLostWhenMemoryIsShort) {
  std::deque<Qp> qps;
  std::vector<AsyncEvent> expected;
  for (u32 i = 0; i < 3 * Device::kEqDepth; i++) {
    Qp& qp = qps.emplace_back(device, Tweak<QpChange>{}, 4);
    qp.receive_cq.arm(false);
    for (u32 posted = 0; posted < 5; posted++) qp.post_receive({});
    expected.push_back({Event::CqOverflow, qp.receive_cq.cqn});
  }

  device.mask_interrupts(true);
  sim::fail_allocations([] { return true; });
  for (Qp& qp : qps) ASSERT_TRUE(qp.move_to(QpState::Error));
  device.mask_interrupts(false);
  EXPECT_EQ(fired(), qps.size());
  EXPECT_EQ(device.events, expected);
}

TEST_F(Events, ThoseThatWaitForRoomKeepTheirOrderAndOutliveTheirQp) {
  device.mask_interrupts(true);
  std::vector<AsyncEvent> expected;
  for (u32 i = 0; i < 2 * Device::kEqDepth; i++) {
    Link doomed(device, device);
    ASSERT_TRUE(doomed.server.move_to(QpState::Rtr));
    ASSERT_EQ(
        perform(doomed.client, request(WqeOpcode::Write, {0, 1, 0}), {doomed.local.sge(0, 1)}),
        CqeStatus::RemoteAccess);
    for (const Event event : {Event::CommEstablished, Event::QpAccessError})
      expected.push_back({event, doomed.server.qpn});
  }
  device.mask_interrupts(false);
  settle();
  EXPECT_EQ(device.events, expected);
}

TEST_F(Events, AnOverflowKeepsWhatTheCqHeldAndFailsTheQp) {
  Qp qp(device, {}, 4);
  qp.connect(device.address(), qp.qpn);
  for (u32 i = 0; i < 5; i++) qp.post(request(WqeOpcode::Write), {});
  settle();
  EXPECT_EQ(device.events, (std::vector<AsyncEvent>{{Event::CqOverflow, qp.send_cq.cqn},
                                                    {Event::QpFatal, qp.qpn}}));
  EXPECT_EQ(qp.state(), QpState::Error);
  for (u32 i = 0; i < 4; i++) EXPECT_EQ(next_send(qp).wr_id, i);
  EXPECT_TRUE(qp.send_cq.empty());
}

TEST_F(Events, TheFirstRequestInRtrEstablishesCommunication) {
  ASSERT_TRUE(link.server.move_to(QpState::Rtr));
  link.send();
  link.send();
  EXPECT_EQ(device.events, (std::vector<AsyncEvent>{{Event::CommEstablished, link.server.qpn}}));
}

}  // namespace
}  // namespace hnsx::test
