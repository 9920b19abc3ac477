// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Keys, protection domains, rights and bounds.
#include "fixture.hpp"

namespace hnsx::test {
namespace {

constexpr WqeOpcode kRemoteOperations[] = {WqeOpcode::Write, WqeOpcode::Read, WqeOpcode::FetchAdd};

class Protection : public BothWires {
 protected:
  // On a new connection, as a refusal ends one. No refused request may move a byte.
  CqeStatus attempt(WqeOpcode opcode, const UserSge& remote, const Tweak<QpChange>& tweak = {}) {
    Link link(near, far, tweak);
    link.local.write(0, pattern(remote.length));
    SendWqe wqe = request(opcode, remote);
    queue::set_fetch_add(wqe, 1);
    const CqeStatus status = perform(link.client, wqe, {link.local.sge(0, remote.length)});
    if (status != CqeStatus::Success) {
      EXPECT_EQ(link.local.read(0, remote.length), pattern(remote.length));
      EXPECT_EQ(link.server.state(), QpState::Error);
    }
    return status;
  }

  void expect_only(WqeOpcode refused, CqeStatus status, const Tweak<Mpt>& region,
                   const Tweak<QpChange>& qp) {
    for (const WqeOpcode opcode : kRemoteOperations) {
      const Mr mr(far, 8, region);
      EXPECT_EQ(attempt(opcode, mr.all(), qp), opcode == refused ? status : CqeStatus::Success);
      EXPECT_EQ(mr.untouched(), opcode == refused || opcode == WqeOpcode::Read);
    }
  }
};

TEST_P(Protection, RefusesBadKeysAndBounds) {
  const Mr mr(far, 64);
  const Mr foreign(far, 64, with(MPT_PD, 1));
  Mr gone(far, 64);
  gone.deregister();
  const UserSge targets[] = {{Mr::kStart, 8, mr.key() + 1},
                             {Mr::kStart, 8, 0},
                             {Mr::kStart, 8, ~0U},
                             foreign.sge(0, 8),
                             gone.sge(0, 8),
                             mr.sge(64, 8),
                             {Mr::kStart - 8, 8, mr.key()},
                             {~u64{7}, 8, mr.key()}};
  for (const WqeOpcode opcode : kRemoteOperations)
    for (const UserSge& target : targets)
      EXPECT_EQ(attempt(opcode, target), CqeStatus::RemoteAccess);
  EXPECT_TRUE(mr.untouched() && foreign.untouched() && gone.untouched());
  EXPECT_EQ(far.events.size(), std::size(kRemoteOperations) * std::size(targets));
  EXPECT_EQ(far.events.at(0).type, Event::QpAccessError);
}

TEST_P(Protection, ChecksAWholeMessageBeforeItsFirstPacket) {
  const Mr mr(far, 5000);
  for (const WqeOpcode opcode : {WqeOpcode::Write, WqeOpcode::Read})
    EXPECT_EQ(attempt(opcode, mr.sge(1, 5000)), CqeStatus::RemoteAccess);
  EXPECT_TRUE(mr.untouched());
  EXPECT_EQ(attempt(WqeOpcode::Write, mr.all()), CqeStatus::Success);
}

TEST_P(Protection, AnEmptyMessageNeedsNoKey) {
  for (const WqeOpcode opcode : {WqeOpcode::Write, WqeOpcode::Read})
    EXPECT_EQ(attempt(opcode, {}), CqeStatus::Success);
}

TEST_P(Protection, EachRightOfARegionGuardsItsOperation) {
  expect_only(WqeOpcode::Write, CqeStatus::RemoteAccess, with(MPT_RW_EN, false), {});
  expect_only(WqeOpcode::Read, CqeStatus::RemoteAccess, with(MPT_RR_EN, false), {});
  expect_only(WqeOpcode::FetchAdd, CqeStatus::RemoteAccess, with(MPT_ATOMIC_EN, false), {});
}

TEST_P(Protection, EachRightOfAQpGuardsItsOperation) {
  expect_only(WqeOpcode::Write, CqeStatus::RemoteInvalidRequest, {}, with(QPC_RWE, false));
  expect_only(WqeOpcode::Read, CqeStatus::RemoteInvalidRequest, {}, with(QPC_RRE, false));
  expect_only(WqeOpcode::FetchAdd, CqeStatus::RemoteInvalidRequest, {}, with(QPC_ATE, false));
}

TEST_P(Protection, ABadLocalKeyFailsInOrderAndSparesThePeer) {
  Link link(near, far);
  link.client.post(request(WqeOpcode::Write, link.remote.all()), {link.local.all()});
  link.client.post(request(WqeOpcode::Write, link.remote.all()),
                   {link.local.sge(1, Link::kRegionSize)});
  link.client.post(request(WqeOpcode::Write), {});
  for (const auto status : {CqeStatus::Success, CqeStatus::LocalProtection, CqeStatus::Flushed})
    EXPECT_EQ(next_send(link.client).status(), status);
  EXPECT_EQ(link.server.state(), QpState::Rts);
}

TEST_P(Protection, AReadNeedsLocalWrite) {
  Link link(near, far);
  const Mr read_only(near, 8, with(MPT_LW_EN, false));
  link.remote.write(0, pattern(8));
  EXPECT_EQ(perform(link.client, request(WqeOpcode::Read, link.remote.all()), {read_only.all()}),
            CqeStatus::LocalProtection);
  EXPECT_TRUE(read_only.untouched());
}

TEST_P(Protection, AReceiveNeedsLocalWrite) {
  Link link(near, far);
  const Mr read_only(far, 8, with(MPT_LW_EN, false));
  link.server.post_receive({read_only.all()});
  link.client.post_inline(request(WqeOpcode::Send), pattern(8));
  EXPECT_EQ(next_send(link.client).status(), CqeStatus::RemoteOperation);
  EXPECT_EQ(next_receive(link.server).status(), CqeStatus::LocalProtection);
  EXPECT_TRUE(read_only.untouched());
}

TEST_P(Protection, ASendMustFitItsReceive) {
  Link link(near, far);
  link.server.post_receive({link.remote.sge(0, 7)});
  link.client.post_inline(request(WqeOpcode::Send), pattern(8));
  EXPECT_EQ(next_send(link.client).status(), CqeStatus::RemoteInvalidRequest);
  EXPECT_EQ(next_receive(link.server).status(), CqeStatus::LocalLength);
  EXPECT_TRUE(link.remote.untouched());
}

TEST_P(Protection, OnlyAPrivilegedQpMayUseTheDmaKey) {
  const Mr dma(far, 0, with(MPT_PA, true));
  Bytes memory(8);
  const UserSge target{dma_of(memory.data()), 8, dma.key()};
  EXPECT_EQ(attempt(WqeOpcode::Write, target), CqeStatus::RemoteAccess);
  EXPECT_EQ(memory, Bytes(8));
  EXPECT_EQ(attempt(WqeOpcode::Write, target, privileged), CqeStatus::Success);
  EXPECT_EQ(memory, pattern(8));

  Link user(far, near);
  EXPECT_EQ(perform(user.client, request(WqeOpcode::Write, user.remote.all()), {target}),
            CqeStatus::LocalProtection);
}

INSTANTIATE_FOR_BOTH_WIRES(Protection);

}  // namespace
}  // namespace hnsx::test
