// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// UC queue pairs.
#include "support/fixture.hpp"

namespace verbs {
namespace {

class Unreliable : public TwoNodes {
 protected:
  // A UC send completes before its data has arrived, so only a receive shows that it has.
  testing::AssertionResult carries_a_send(uint32_t length = 3000) {
    Traffic traffic(connection);
    traffic.transfer(IBV_WR_SEND, length);
    return traffic.succeeds();
  }

  void send_in_vain(const Request& request) const {
    connection.requester.post(request);
    ASSERT_TRUE(connection.requester.sends().yields({}));
    ASSERT_TRUE(connection.responder.receives().stays_empty());
  }

  const Connection connection = connected({.type = IBV_QPT_UC, .sges = 3, .inline_bytes = 100},
                                          {.access = IBV_ACCESS_REMOTE_WRITE});
};

using CommonUnreliable = Unreliable;
using HnsxUnreliable = Unreliable;

TEST_F(CommonUnreliable, SendsAndWritesOfEverySizeArrive) {
  for (const uint32_t length : {1, 100, 1023, 1024, 1025, 2048, 20'000}) {
    Traffic traffic(connection);
    for (const ibv_wr_opcode opcode : kPushes) traffic.transfer(opcode, length);
    traffic.transfer(IBV_WR_SEND, local.memory().take_each(random_split(length, 3)),
                     remote.memory().take_each(random_split(length, 3)));
    traffic.transfer(IBV_WR_SEND, std::min(length, 100U), IBV_SEND_SIGNALED | IBV_SEND_INLINE);
    ASSERT_TRUE(traffic.succeeds()) << length;
  }
}

TEST_F(HnsxUnreliable, AMessageWithNoReceiveIsLost) {
  send_in_vain({.local = {local.take(3000)}});
  EXPECT_TRUE(carries_a_send());
}

TEST_F(HnsxUnreliable, AWriteWithABadKeyIsDroppedAndCounted) {
  const uint64_t before = remote.counters().at("rx_refused");
  Slice target = remote.take(3000);
  target.rkey ^= 1;
  send_in_vain({.opcode = IBV_WR_RDMA_WRITE, .local = {local.take(3000)}, .remote = target});
  EXPECT_EQ(remote.counters().at("rx_refused") - before, 1);
  EXPECT_TRUE(carries_a_send());
}

TEST_F(HnsxUnreliable, AMessageTooLongLeavesItsReceiveForTheNext) {
  const Slice buffer = remote.take(100);
  connection.responder.receive({7, {buffer}});
  send_in_vain({.local = {local.take(101)}});

  const Slice source = local.take(100);
  expect_copy({source}, {buffer});
  connection.requester.post({.local = {source}});
  EXPECT_TRUE(connection.responder.receives().yields({.id = 7, .length = 100}));
}

TEST_F(HnsxUnreliable, WhatNeedsAnAnswerIsRefused) {
  for (const ibv_wr_opcode opcode :
       {IBV_WR_RDMA_READ, IBV_WR_ATOMIC_FETCH_AND_ADD, IBV_WR_SEND_WITH_INV}) {
    const Request request{.opcode = opcode, .local = {local.take(8)}, .remote = remote.take(8)};
    EXPECT_EQ(post_chain(connection.requester.get(), {request}).error, EINVAL) << name_of(opcode);
  }
  EXPECT_TRUE(carries_a_send());
}

TEST_F(HnsxUnreliable, AReliableQpIgnoresIt) {
  const Connection mixed(Qp(local, {.type = IBV_QPT_UC}), Qp(remote));
  mixed.responder.receive({0, {remote.take(8)}});
  mixed.requester.post({.local = {local.take(8)}});
  EXPECT_TRUE(mixed.requester.sends().yields({}));
  EXPECT_TRUE(mixed.responder.receives().stays_empty());
}

}  // namespace
}  // namespace verbs
