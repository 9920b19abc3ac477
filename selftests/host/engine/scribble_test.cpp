// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A user's rings and records hold nonsense. Only that user's QP may suffer.
#include "fixture.hpp"
#include "queue/doorbell.hpp"

namespace hnsx::test {
namespace {

using Scribble = OneDevice;

TEST_F(Scribble, AMalformedWqeFailsItsQp) {
  const auto inline_bytes = [](u32 length, bool extended) {
    return [=](SendWqe& wqe) {
      hr_reg_enable(wqe, WQE_INLINE);
      hr_reg_write(wqe, WQE_INL_TYPE, extended);
      hr_reg_write(wqe, WQE_MSG_LEN, length);
    };
  };
  const Tweak<SendWqe> scribbles[] = {with(WQE_OPCODE, WqeOpcode{0x1f}), with(WQE_SGE_NUM, 33),
                                      inline_bytes(33, false), inline_bytes(1025, true),
                                      inline_bytes(~0U, true)};
  for (const auto& scribble : scribbles) {
    Link link(device, device);
    SendWqe wqe = request(WqeOpcode::Write, link.remote.all());
    scribble(wqe);
    link.client.post_as_is(wqe);
    EXPECT_EQ(next_send(link.client).status(), CqeStatus::LocalQpOperation);
    EXPECT_EQ(link.client.state(), QpState::Error);
  }
  EXPECT_EQ(device.counter(Counter::LocalCopies), 0U);
}

TEST_F(Scribble, SgeLengthsThatWrapAreRefused) {
  Link link(device, device);
  const u64 doorbell =
      link.client.stage(request(WqeOpcode::Write), {link.local.all(), link.local.all()});
  auto* sges = reinterpret_cast<hw::Sge*>(link.client.buffer.at(kRcPayloadOffset));
  hr_reg_write(sges[1], SGE_LEN, 8 - Link::kRegionSize);
  device.ring(doorbell);
  EXPECT_EQ(next_send(link.client).status(), CqeStatus::LocalLength);
}

TEST_F(Scribble, AProducerIndexBeyondTheRingPostsNothing) {
  Link link(device, device);
  device.ring(queue::sq_doorbell(link.server.qpn, Qp::kDepth + 1, 0));
  link.server.receive_record = Qp::kDepth + 1;
  link.client.post(request(WqeOpcode::Send), {});
  settle();
  EXPECT_EQ(device.counter(Counter::RnrNaksReceived), 1U);
  link.server.move_to(QpState::Error);
  EXPECT_TRUE(link.server.send_cq.empty() && link.server.receive_cq.empty());
}

TEST_F(Scribble, DoorbellsForNothingAreIgnored) {
  Link link(device, device);
  for (u64 command = 0; command < 16; command++)
    device.ring(~u64{0} << 28 | command << 24 | 0xabcdef);
  link.send();
  EXPECT_EQ(next_send(link.client).status(), CqeStatus::Success);
}

TEST_F(Scribble, RandomBitsInWqesNeverReachAnotherDomain) {
  const Mr foreign(device, Link::kRegionSize, with(MPT_PD, 1));
  std::mt19937 random(1);
  u32 succeeded = 0;
  for (u32 round = 0; round < 200; round++) {
    Link link(device, device, with(QPC_RNR_NUM_INIT, 0));
    link.local.write(0, pattern(512));
    link.server.post_receive({link.remote.sge(0, 256), link.remote.sge(256, 256)});
    const u64 doorbell =
        link.client.stage(request(static_cast<WqeOpcode>(random() % 8), link.remote.all()),
                          Sges(1 + random() % 4, link.local.sge(0, 8)));
    for (u8* entry : {link.client.buffer.at(0), link.client.buffer.at(Qp::kLayout.sge_offset()),
                      link.server.buffer.at(Qp::kLayout.rq_offset())})
      entry[random() % sizeof(SendWqe)] ^= 1 << random() % 8;
    device.ring(doorbell);
    settle();
    // Whatever the WQE has become, it is over: completed, or done and unsignalled.
    EXPECT_EQ(hr_reg_read(link.client.query(), QPC_RETRY_MSG_MSN), 1U) << round;
    succeeded += link.client.state() == QpState::Rts;
  }
  EXPECT_TRUE(foreign.untouched());
  EXPECT_GT(succeeded, 20U);
  EXPECT_LT(succeeded, 180U);
}

}  // namespace
}  // namespace hnsx::test
