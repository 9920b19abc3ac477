// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Commands, and the contexts that they keep in HEM.
#include "fixture.hpp"
#include "hw/capabilities.hpp"

namespace hnsx::test {
namespace {

using Commands = OneDevice;

TEST_F(Commands, AreRefusedIfUnknownOrWronglyChained) {
  CommandBody bodies[2]{};
  EXPECT_EQ(device.command(Command{0x7777}, {bodies, 1}), CommandStatus::Unknown);
  EXPECT_EQ(device.command(Command::QueryCapabilities, bodies), CommandStatus::BadChain);
}

TEST_F(Commands, ReportStashAsCapabilityBit17) {
  CommandBody bodies[6]{};
  ASSERT_EQ(device.command(Command::QueryCapabilities, bodies), CommandStatus::Success);
  const u32 flags = hr_reg_read(std::bit_cast<CapsD>(bodies[3]), PF_CAPS_D_CAP_FLAGS_EX);
  EXPECT_NE(flags << kCapFlagsExShift & 1U << 17, 0U);
}

TEST_F(Commands, StashBitsSurviveUseAndAQuery) {
  for (const bool stash : {false, true}) {
    const Cq cq(device, 64, with(CQC_STASH, stash));
    EXPECT_EQ(hr_reg_read(device.query<Cqc>(MailboxOp::QueryCqc, cq.cqn), CQC_STASH), stash);
    Link link(device, device, with(QPCEX_STASH, stash));
    link.send();
    EXPECT_EQ(hr_reg_read(link.client.query(), QPCEX_STASH), stash);
  }
}

TEST_F(Commands, NeedBothLevelsOfHem) {
  constexpr u32 kIndex = 0x80000;
  const Mpt mpt{};
  Page table;
  Page chunk;
  EXPECT_FALSE(device.mailbox(at_level(MailboxOp::WriteMptBt0, 1), kIndex, &chunk));
  ASSERT_TRUE(device.mailbox(MailboxOp::WriteMptBt0, kIndex, &table));
  EXPECT_FALSE(device.mailbox(MailboxOp::CreateMpt, kIndex, &mpt));
  ASSERT_TRUE(device.mailbox(at_level(MailboxOp::WriteMptBt0, 1), kIndex, &chunk));
  EXPECT_TRUE(device.mailbox(MailboxOp::CreateMpt, kIndex, &mpt));
  EXPECT_FALSE(device.mailbox(MailboxOp::CreateMpt, kIndex, &mpt));
  EXPECT_FALSE(device.mailbox(MailboxOp::WriteMptBt0, 1U << 20, &table));
}

TEST_F(Commands, FailOnceAChunkIsWithdrawn) {
  Qp qp(device);
  ASSERT_TRUE(device.mailbox(at_level(MailboxOp::DestroyQpcBt0, 1), qp.qpn));
  Qpc qpc{};
  EXPECT_FALSE(device.mailbox(MailboxOp::QueryQpc, qp.qpn, nullptr, &qpc));
  EXPECT_FALSE(qp.move_to(QpState::Rtr));
  // Or the QP would outlive its rings.
  device.new_object(MailboxOp::WriteQpcBt0);
  EXPECT_TRUE(qp.move_to(QpState::Reset));
}

TEST_F(Commands, ACqOutlivesItsQps) {
  Qp qp(device);
  EXPECT_FALSE(device.mailbox(MailboxOp::DestroyCqc, qp.send_cq.cqn));
  ASSERT_TRUE(qp.move_to(QpState::Reset));
  EXPECT_TRUE(device.mailbox(MailboxOp::DestroyCqc, qp.send_cq.cqn));
}

TEST_F(Commands, ADestroyedContextReadsAsInvalid) {
  Mr mr(device, 8);
  mr.deregister();
  const Mpt mpt = device.query<Mpt>(MailboxOp::QueryMpt, mpt_index_of(mr.key()));
  EXPECT_EQ(hr_reg_read(mpt, MPT_ST), MptState::Invalid);
}

// Fails the first allocation, then only the second, and so on, until none is left to fail.
u32 failures_before(const std::function<bool()>& succeeds) {
  const size_t live = sim::live_allocations();
  for (u32 doomed = 0;; doomed++) {
    sim::fail_allocations([count = 0U, doomed]() mutable { return count++ == doomed; });
    const bool done = succeeds();
    sim::fail_allocations({});
    if (done) return doomed;
    EXPECT_EQ(sim::live_allocations(), live);
  }
}

TEST_F(Commands, ShortageOfMemoryLeavesNothingBehind) {
  hnsx_port port(network, ipv4(2));
  const bool local_copy = false;
  hnsx_engine* second = nullptr;
  EXPECT_GT(failures_before([&] { return second = create_engine(port, local_copy); }), 1U);
  hnsx_engine_destroy(second);

  Qp qp(device);
  QpChange again;
  again.value = qp.query();
  again.select_all();
  qp.move_to(QpState::Reset);
  settle();
  EXPECT_GT(failures_before([&] { return qp.modify(again); }), 1U);
  qp.move_to(QpState::Reset);
  EXPECT_TRUE(device.mailbox(MailboxOp::DestroyCqc, qp.send_cq.cqn));
}

}  // namespace
}  // namespace hnsx::test
