// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Shared receive queues.
#include "rig/srq.hpp"

#include "fixture.hpp"

namespace hnsx::test {
namespace {

class SharedReceives : public OneDevice {
 protected:
  Srq srq{device, 2};
  Mr mr{device, 64};
  const Tweak<QpChange> sharing = [this](QpChange& change) {
    hr_reg_enable(change, QPC_SRQ_EN);
    hr_reg_write(change, QPC_SRQN, srq.srqn);
  };
  Link links[2] = {{device, device, sharing}, {device, device, sharing}};
};

TEST_F(SharedReceives, GoToWhicheverQpIsSentToAndReportTheLimitOnce) {
  for (u32 i = 0; i < 4; i++) srq.post(mr.sge(8 * i, 8));
  for (u32 i = 0; i < 4; i++) {
    links[i % 2].client.post_inline(request(WqeOpcode::Send), pattern(8, i));
    EXPECT_EQ(hr_reg_read(next_receive(links[i % 2].server).cqe, CQE_WQE_IDX), i);
    EXPECT_EQ(mr.read(8 * i, 8), pattern(8, i));
    settle();
    EXPECT_EQ(device.events.size(), i < 2 ? 0U : 1U);
  }
  EXPECT_EQ(device.events.at(0), (AsyncEvent{Event::SrqLimitReached, srq.srqn}));
}

TEST_F(SharedReceives, AreNotFlushedWithAQp) {
  srq.post(mr.all());
  links[0].server.move_to(QpState::Error);
  settle();
  EXPECT_EQ(device.events, (std::vector<AsyncEvent>{{Event::LastWqeReached, links[0].server.qpn}}));
  EXPECT_TRUE(links[0].server.receive_cq.empty());
  EXPECT_EQ(perform(links[1].client, request(WqeOpcode::Send), {}), CqeStatus::Success);
}

TEST_F(SharedReceives, AScribbledSlotNumberStaysInTheRing) {
  srq.post(mr.all());
  std::fill_n(srq.indices.at(0), sizeof(u32), 0xff);
  links[0].client.post(request(WqeOpcode::Send), {});
  EXPECT_EQ(hr_reg_read(next_receive(links[0].server).cqe, CQE_WQE_IDX), Srq::kDepth - 1);
}

}  // namespace
}  // namespace hnsx::test
