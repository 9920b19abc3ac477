// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// XRC: one connection to many shared receive queues.
#include <cstdio>

#include "support/fixture.hpp"

namespace verbs {
namespace {

// An SRQ, with a CQ of its own.
struct SharedQueue {
  SharedQueue(Node& node, ibv_xrcd* xrcd)
      : cq(std::make_shared<Cq>(node, kDepth)), srq(node.pd(), xrcd, *cq) {}

  std::shared_ptr<Cq> cq;
  Srq srq;
};

class Xrc : public TwoNodes {
 protected:
  Connection xrc_connected(const QpShape& initiator = {}) {
    return {Qp(local, {.type = IBV_QPT_XRC_SEND, .sges = 3, .batches = initiator.batches}),
            Qp(remote,
               {.type = IBV_QPT_XRC_RECV, .srq = &queue.srq, .cq = queue.cq, .xrcd = xrcd.get()})};
  }

  testing::AssertionResult sends_to(const Connection& connection, Node& node,
                                    const SharedQueue& to) {
    const Slice source = local.take(5000);
    const Slice buffer = node.take(source.length);
    expect_copy({source}, {buffer});
    to.srq.receive({9, {buffer}});
    connection.requester.post({.local = {source}, .srqn = to.srq.number()});
    if (auto result = connection.requester.sends().yields({}); !result) return result;
    return to.cq->yields({.id = 9, .length = source.length, .qpn = connection.responder.number()});
  }

  void expect_refusal(uint32_t srqn) {
    const Connection connection = xrc_connected();
    connection.requester.post({.local = {local.take(8)}, .srqn = srqn});
    EXPECT_TRUE(connection.requester.sends().yields({.status = IBV_WC_REM_INV_REQ_ERR}));
    EXPECT_TRUE(remote.raises(IBV_EVENT_QP_ACCESS_ERR, connection.responder.get()));
    EXPECT_TRUE(remote.raises(IBV_EVENT_QP_LAST_WQE_REACHED, connection.responder.get()));
  }

  const std::unique_ptr<FILE, int (*)(FILE*)> file{std::tmpfile(), std::fclose};
  const Handle<ibv_xrcd> xrcd = open_xrcd(remote, fileno(file.get()));
  const SharedQueue queue{remote, xrcd.get()};
};

using HnsxXrc = Xrc;
using HnsxXrcTransfer = Xrc;

TEST_F(HnsxXrcTransfer, EveryOperationWorks) {
  const Connection connection = xrc_connected();
  for (const uint32_t length : {0, 1, 1024, 1025, 20'000}) {
    Traffic traffic(connection);
    traffic.transfer_by_each_opcode(length);
    for (const ibv_wr_opcode opcode : kAtomics)
      traffic.atomic(opcode, remote.memory().take_word(), 3, 4);
    traffic.transfer(IBV_WR_SEND, local.memory().take_each(random_split(length, 3)),
                     remote.memory().take_each(random_split(length, 2)));
    ASSERT_TRUE(traffic.succeeds()) << length;
  }
}

// As another process would: it has its own context and PD, and never hears of the QP.
TEST_F(HnsxXrc, EachMessageGoesToTheSrqThatItNames) {
  Node other(options().remote);
  const auto shared = open_xrcd(other, fileno(file.get()));
  const SharedQueue others(other, shared.get());
  const Connection connection = xrc_connected();

  for (int round = 0; round < 3; ++round) {
    ASSERT_TRUE(sends_to(connection, other, others));
    ASSERT_TRUE(sends_to(connection, remote, queue));
  }
  EXPECT_TRUE(other.memory().matches_model());
  EXPECT_TRUE(is_denied(connection, IBV_WR_RDMA_READ, other.take(8))) << "the SRQ chooses the PD";
}

TEST_F(HnsxXrc, AnSrqOfAnotherDomainOrOfNoneIsRefused) {
  const auto foreign = open_xrcd(remote);
  const SharedQueue foreigners(remote, foreign.get());
  const Srq plain(remote, kDepth);
  for (const Srq* srq : {&foreigners.srq, &plain}) {
    srq->receive({0, {remote.take(8)}});
    expect_refusal(srq->number());
  }
  expect_refusal(0xffffff);
}

TEST_F(HnsxXrc, ATargetLivesUntilItsLastHandleGoes) {
  Connection connection = xrc_connected();
  ibv_qp_open_attr attributes{IBV_QP_OPEN_ATTR_NUM | IBV_QP_OPEN_ATTR_XRCD | IBV_QP_OPEN_ATTR_TYPE,
                              connection.responder.number(), xrcd.get(), nullptr, IBV_QPT_XRC_RECV};
  auto second = own(ibv_open_qp(remote.context(), &attributes), "handle");
  connection.responder = Qp(remote);

  queue.srq.receive({});
  connection.requester.post({});
  EXPECT_TRUE(queue.cq->yields({.qpn = attributes.qp_num}));
  EXPECT_EQ(post_chain(second.get(), {Request{}}).error, EINVAL);
  EXPECT_EQ(post_chain(second.get(), {Receive{}}).error, EINVAL);
  second.reset();
  EXPECT_EQ(creation_error(ibv_open_qp(remote.context(), &attributes)), EINVAL);
}

TEST_F(HnsxXrc, AnSrqTakesItsCompletionsWithIt) {
  const Connection connection = xrc_connected();
  {
    const Srq brief(remote.pd(), xrcd.get(), *queue.cq);
    brief.receive({});
    connection.requester.post({.srqn = brief.number()});
    ASSERT_TRUE(connection.requester.sends().yields({}));
  }
  EXPECT_TRUE(sends_to(connection, remote, queue));
}

TEST_F(HnsxXrc, ABatchNamesItsSrq) {
  const Connection connection = xrc_connected({.batches = true});
  ibv_qp_ex* const qp = ibv_qp_to_qp_ex(connection.requester.get());
  queue.srq.receive({4});
  ibv_wr_start(qp);
  qp->wr_flags = 0;
  ibv_wr_send_imm(qp, htobe32(77));
  ibv_wr_set_xrc_srqn(qp, queue.srq.number());
  ASSERT_EQ(ibv_wr_complete(qp), 0);
  EXPECT_TRUE(queue.cq->yields({.id = 4, .immediate = 77}));
}

}  // namespace
}  // namespace verbs
