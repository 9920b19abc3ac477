// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Flushing, and letting go of memory in mid-transfer. ASan sees any late access.
#include "fixture.hpp"

namespace hnsx::test {
namespace {

using Teardown = BothWires;

constexpr u32 kLong = 1 << 20;

void flush_through(Qp& qp, u32 sends) {
  QpChange change;
  hr_reg_write(change, QPC_SQ_PRODUCER_IDX, sends);
  ASSERT_TRUE(qp.move_to(QpState::Error, change));
}

TEST_P(Teardown, TheErrorStateFlushesEachRequestOnceAndInOrder) {
  Link link(near, far);
  Qp& qp = link.client;
  for (u32 i = 0; i < 3; i++) {
    qp.post(queue::begin_wqe(WqeOpcode::Send, 0), {});
    qp.post_receive({});
    settle();
    if (i == 0) qp.move_to(QpState::Error);
  }
  flush_through(qp, 3);
  for (u32 i = 0; i < 3; i++) {
    for (const Completion& completion : {next_send(qp), next_receive(qp)}) {
      EXPECT_EQ(completion.status(), CqeStatus::Flushed);
      EXPECT_EQ(completion.wr_id, i);
    }
  }
  sim::run_for(kSecond);
  EXPECT_TRUE(qp.send_cq.empty() && qp.receive_cq.empty());
}

// The last doorbell's index comes round again, and must not pass for new work.
TEST_F(OneDevice, FlushesByCommandMayLapTheLastDoorbell) {
  Qp qp(device);
  for (u32 flushed = 0; flushed < 0x10000;) {
    flushed += Qp::kDepth / 2;
    flush_through(qp, flushed);
    u32 completions = 0;
    while (qp.send_cq.poll()) completions++;
    ASSERT_EQ(completions, Qp::kDepth / 2) << flushed;
  }
}

TEST_P(Teardown, AReceiveThatCompletedIsAcknowledgedEvenIfItsQpDiesAtOnce) {
  Link link(near, far);
  link.server.post_receive({});
  link.client.post(request(WqeOpcode::Send), {});
  next_receive(link.server);
  link.server.move_to(QpState::Reset);
  EXPECT_EQ(next_send(link.client).status(), CqeStatus::Success);
}

TEST_P(Teardown, AQpMayVanishUnderItsPeer) {
  Qp client(near);
  const Mr local(near, kLong);
  {
    Qp server(far);
    const Mr remote(far, kLong);
    client.connect(far.address(), server.qpn);
    server.connect(near.address(), client.qpn);
    server.post(request(WqeOpcode::Read, local.all()), {remote.all()});
    for (u32 i = 0; i < Qp::kDepth; i++)
      client.post(request(WqeOpcode::Write, remote.all()), {local.all()});
    ASSERT_EQ(next_send(client).status(), CqeStatus::Success);
    server.move_to(QpState::Reset);
  }
  CqeStatus status = CqeStatus::Success;
  while (status == CqeStatus::Success) status = next_send(client).status();
  EXPECT_EQ(status, CqeStatus::RetryExceeded);
}

TEST_P(Teardown, ARegionMayVanishUnderATransfer) {
  for (const WqeOpcode opcode : {WqeOpcode::Write, WqeOpcode::Read}) {
    Link link(near, far);
    const Mr local(near, kLong);
    {
      const Mr remote(far, kLong);
      for (u32 i = 0; i < Qp::kDepth; i++)
        link.client.post(request(opcode, remote.all()), {local.all()});
      ASSERT_EQ(next_send(link.client).status(), CqeStatus::Success);
    }
    CqeStatus status = CqeStatus::Success;
    while (status == CqeStatus::Success) status = next_send(link.client).status();
    EXPECT_EQ(status, CqeStatus::RemoteAccess);
  }
}

// A route points into its network namespace, which waits neither for a QP nor for RCU to free one.
TEST_F(Scripted, RoutesGoWithTheirQpOrTheirPort) {
  Qp other(device);
  other.connect(peer.address(), Peer::kQpn);
  for (Qp* sender : {&qp, &other}) sender->post(request(WqeOpcode::Send), {});
  settle();
  ASSERT_EQ(sim::live_routes(), 2U);

  other.move_to(QpState::Reset);
  EXPECT_EQ(sim::live_routes(), 1U);
  hnsx_engine_release_routes(device.engine());
  EXPECT_EQ(sim::live_routes(), 0U);
}

TEST_P(Teardown, FunctionClearStopsEverything) {
  Link link(near, far);
  link.client.post(request(WqeOpcode::Send), {});
  settle();
  CommandBody body{};
  ASSERT_EQ(near.command(Command::FunctionClear, {&body, 1}), CommandStatus::Success);
  link.server.post_receive({});
  sim::run_for(10 * kSecond);
  EXPECT_TRUE(link.client.send_cq.empty() && link.server.receive_cq.empty());
}

INSTANTIATE_FOR_BOTH_WIRES(Teardown);

}  // namespace
}  // namespace hnsx::test
