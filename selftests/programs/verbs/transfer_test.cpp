// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// SEND, WRITE and READ: sizes, segmentation and PSNs.

#include "support/fixture.hpp"

namespace verbs {
namespace {

using DataPathTransfer = TwoNodes;
using CommonTransfer = TwoNodes;

constexpr uint32_t bytes_in(ibv_mtu mtu) { return 128U << mtu; }

TEST_F(DataPathTransfer, EveryPadLength) {
  const Connection connection = connected();
  Traffic traffic(connection);
  for (uint32_t length = 1; length <= 8; ++length) traffic.transfer_by_each_opcode(length);
  ASSERT_TRUE(traffic.succeeds());
}

// After a loss, rxe can repeat neither an empty READ nor a READ that an empty request followed.
TEST_F(CommonTransfer, EmptyMessagesAmongOthers) {
  const Connection connection = connected({.sges = 3});
  Traffic traffic(connection);
  for (const ibv_wr_opcode opcode : kTransfers) {
    traffic.transfer(opcode, 100);
    // With no SGE and no key, with one empty SGE, and with several.
    traffic.transfer(opcode, {}, {});
    traffic.transfer(opcode, 0);
    traffic.transfer(opcode, local.memory().take_each({0, 0, 0}), {remote.take(0)});
  }
  ASSERT_TRUE(traffic.succeeds());
}

TEST_F(DataPathTransfer, SizesAroundEveryPathMtu) {
  for (const ibv_mtu mtu : {IBV_MTU_256, IBV_MTU_512, IBV_MTU_1024, IBV_MTU_2048, IBV_MTU_4096}) {
    const uint32_t packet = bytes_in(mtu);
    SCOPED_TRACE(label("MTU", packet));
    const Connection connection = connected({}, {.mtu = mtu});
    Traffic traffic(connection);
    for (const uint32_t length : {packet - 1, packet, packet + 1, 2 * packet, 2 * packet + 1}) {
      traffic.transfer_by_each_opcode(length);
    }
    ASSERT_TRUE(traffic.succeeds());
  }
}

TEST_F(DataPathTransfer, SendLeavesTheRestOfALongerReceiveAlone) {
  const Connection connection = connected();
  Traffic traffic(connection);
  for (const uint32_t length : {0, 1, 1023, 1025}) {
    traffic.transfer(IBV_WR_SEND, {local.take(length)}, {remote.take(3000)});
  }
  ASSERT_TRUE(traffic.succeeds());
}

TEST_F(DataPathTransfer, PsnWrapsInsideAndBetweenMessages) {
  constexpr uint32_t kPackets = 3;
  // All are kept: a new QP with an old one's number and PSNs would accept its late packets.
  std::vector<Connection> connections;
  for (const ibv_wr_opcode opcode : {IBV_WR_SEND, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ}) {
    for (uint32_t before_wrap = 1; before_wrap <= kPackets; ++before_wrap) {
      SCOPED_TRACE(label(name_of(opcode), "with", before_wrap, "PSNs left"));
      connections.push_back(
          connected({}, {.mtu = IBV_MTU_256, .first_psn = kPsnSpace - before_wrap}));
      Traffic traffic(connections.back());
      traffic.transfer(opcode, kPackets * bytes_in(IBV_MTU_256));
      traffic.atomic(IBV_WR_ATOMIC_FETCH_AND_ADD, remote.memory().take_word(), 1);
      traffic.transfer(opcode, 1);
      ASSERT_TRUE(traffic.succeeds());
    }
  }
}

TEST_F(DataPathTransfer, RandomWorkInBothDirectionsAtOnce) {
  const Connection connection = connected();
  Traffic out(connection.requester, connection.responder);
  Traffic back(connection.responder, connection.requester);
  const Slice counter = remote.memory().take_word();
  for (int i = 0; i < 40; ++i) {
    for (Traffic* traffic : {&out, &back}) {
      const ibv_wr_opcode opcode = random_of(kTransfers);
      traffic->transfer(opcode, random_between(1, 2500));
    }
    if (i % 4 == 0) out.atomic(IBV_WR_ATOMIC_FETCH_AND_ADD, counter, random_word());
  }
  ASSERT_TRUE(out.completes());
  ASSERT_TRUE(back.succeeds());
}

TEST_F(CommonTransfer, MessagesOfSeveralMegabytes) {
  constexpr uint32_t kLength = (3 << 20) + 4321;
  Memory here(local.pd(), kLength + 4096);
  Memory there(remote.pd(), kLength + 4096);
  const Connection connection = connected({}, {.mtu = IBV_MTU_4096});
  Traffic traffic(connection);
  for (const ibv_wr_opcode opcode : {IBV_WR_SEND, IBV_WR_RDMA_WRITE_WITH_IMM, IBV_WR_RDMA_READ}) {
    SCOPED_TRACE(name_of(opcode));
    traffic.transfer(opcode, {here.take(kLength)}, {there.take(kLength)});
    // Must not overtake a message that takes several passes.
    traffic.transfer(IBV_WR_SEND, 1);
    ASSERT_TRUE(traffic.succeeds());
  }
}

}  // namespace
}  // namespace verbs
