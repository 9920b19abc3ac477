// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// SQD, in which the send queue pauses, and SQE, in which it alone has failed.
#include "support/fixture.hpp"
#include "support/wait.hpp"

namespace verbs {
namespace {

int drain(const Qp& qp, bool notify) {
  ibv_qp_attr attributes{};
  attributes.qp_state = IBV_QPS_SQD;
  attributes.en_sqd_async_notify = notify;
  return ibv_modify_qp(qp.get(), &attributes, IBV_QP_STATE | IBV_QP_EN_SQD_ASYNC_NOTIFY);
}

using HnsxSendStates = TwoNodes;

TEST_F(HnsxSendStates, ADrainedQueueHoldsItsSendsAndStillResponds) {
  for (const ibv_qp_type type : {IBV_QPT_RC, IBV_QPT_UC}) {
    const Connection connection = connected({.type = type});
    ASSERT_EQ(drain(connection.requester, true), 0);
    ASSERT_TRUE(local.raises(IBV_EVENT_SQ_DRAINED, connection.requester.get()));
    EXPECT_EQ(connection.requester.query().qp_state, IBV_QPS_SQD);
    EXPECT_FALSE(connection.requester.query().sq_draining);

    Traffic back(connection.responder, connection.requester), held(connection);
    back.transfer(IBV_WR_SEND, 3000);
    ASSERT_TRUE(back.succeeds());
    held.transfer(IBV_WR_SEND, 3000);
    ASSERT_TRUE(connection.responder.receives().stays_empty());
    connection.requester.move_to(IBV_QPS_RTS);
    EXPECT_TRUE(held.succeeds());
  }
}

TEST_F(HnsxSendStates, WhatHasBegunIsFinishedBeforeTheEvent) {
  const Connection connection = connected();
  const Slice source = local.take(5000), buffer = remote.take(5000);
  const uint64_t refusals = local.counters().at("rnr_naks_received");
  connection.requester.post({.id = 1, .local = {source}});
  ASSERT_TRUE(eventually([&] { return local.counters().at("rnr_naks_received") > refusals; }));

  ASSERT_EQ(drain(connection.requester, true), 0);
  connection.requester.post({.id = 2, .opcode = IBV_WR_RDMA_WRITE});
  EXPECT_TRUE(local.raises_nothing());
  EXPECT_TRUE(connection.requester.query().sq_draining);

  expect_copy({source}, {buffer});
  connection.responder.receive({.into = {buffer}});
  EXPECT_TRUE(local.raises(IBV_EVENT_SQ_DRAINED, connection.requester.get()));
  EXPECT_TRUE(connection.requester.sends().yields({.id = 1}));
  EXPECT_TRUE(connection.requester.sends().stays_empty());
  connection.requester.move_to(IBV_QPS_ERR);
  EXPECT_TRUE(connection.requester.sends().yields({.id = 2, .status = IBV_WC_WR_FLUSH_ERR}));
}

TEST_F(HnsxSendStates, AttributesChangeWhileDrainedAndNoEventComesUnasked) {
  const Connection connection = connected();
  ASSERT_EQ(drain(connection.requester, false), 0);
  EXPECT_TRUE(local.raises_nothing());
  ibv_qp_attr attributes{};
  attributes.qp_state = IBV_QPS_SQD;
  attributes.timeout = 19;
  attributes.rnr_retry = 0;
  ASSERT_EQ(ibv_modify_qp(connection.requester.get(), &attributes,
                          IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RNR_RETRY),
            0);
  connection.requester.move_to(IBV_QPS_RTS);
  EXPECT_EQ(connection.requester.query().timeout, 19);
  ASSERT_TRUE(works(connection));
  connection.requester.post({});
  EXPECT_TRUE(connection.requester.sends().yields({.status = IBV_WC_RNR_RETRY_EXC_ERR}));
}

TEST_F(HnsxSendStates, PausingUnderTrafficLosesNothing) {
  const Connection connection = connected();
  for (int round = 0; round < 20; ++round) {
    Traffic traffic(connection);
    traffic.transfer_by_each_opcode(random_between(1, 9000));
    ASSERT_EQ(drain(connection.requester, true), 0);
    traffic.transfer_by_each_opcode(100);
    if (round % 2) {
      ASSERT_TRUE(eventually([&] { return !connection.requester.query().sq_draining; }));
    }
    connection.requester.move_to(IBV_QPS_RTS);
    ASSERT_TRUE(traffic.succeeds());
  }
}

TEST_F(HnsxSendStates, ABadDatagramDoesNotCostTheReceives) {
  constexpr uint32_t kGrh = 40;
  const Qp qp(local, {.type = IBV_QPT_UD}), peer(remote, {.type = IBV_QPT_UD});
  qp.open_for_datagrams();
  peer.open_for_datagrams();
  ibv_ah_attr there = local.route_to(remote), back = remote.route_to(local);
  const auto to_peer = own(ibv_create_ah(local.pd(), &there), "AH"),
             to_qp = own(ibv_create_ah(remote.pd(), &back), "AH");
  const Slice buffer = local.take(kGrh), peers_buffer = remote.take(kGrh);
  qp.receive({7, {buffer}});
  peer.receive({8, {peers_buffer}});

  Request request{
      .id = 1, .local = {local.take(10)}, .destination = {to_peer.get(), peer.number(), kQkey}};
  request.local[0].lkey ^= 1;
  qp.post(request);
  ASSERT_TRUE(qp.sends().yields({.id = 1, .status = IBV_WC_LOC_PROT_ERR}));
  request.local.clear();
  qp.post(request);
  EXPECT_TRUE(qp.sends().yields({.id = 1, .status = IBV_WC_WR_FLUSH_ERR}));
  EXPECT_EQ(qp.query().qp_state, IBV_QPS_SQE);

  peer.post({.destination = {to_qp.get(), qp.number(), kQkey}});
  EXPECT_TRUE(qp.receives().yields({.id = 7, .length = kGrh}));
  EXPECT_TRUE(peer.receives().is_empty());

  qp.move_to(IBV_QPS_RTS);
  qp.post(request);
  EXPECT_TRUE(qp.sends().yields({.id = 1}));
  EXPECT_TRUE(peer.receives().yields({.id = 8, .length = kGrh}));
  buffer.accept_contents();
  peers_buffer.accept_contents();
}

TEST_F(HnsxSendStates, AnUnreliableConnectionRecoversToo) {
  const Connection connection = connected({.type = IBV_QPT_UC});
  Slice bad = local.take(10);
  bad.lkey ^= 1;
  connection.requester.post({.local = {bad}});
  ASSERT_TRUE(connection.requester.sends().yields({.status = IBV_WC_LOC_PROT_ERR}));
  connection.requester.move_to(IBV_QPS_RTS);
  Traffic traffic(connection);
  traffic.transfer(IBV_WR_SEND, 3000);
  EXPECT_TRUE(traffic.succeeds());
}

}  // namespace
}  // namespace verbs
