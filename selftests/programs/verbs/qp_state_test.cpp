// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// QP states and attributes: queries, flushing and reuse.

#include "support/fixture.hpp"

namespace verbs {
namespace {

using CommonQpState = TwoNodes;
using HnsxQpState = TwoNodes;

// The sends wait, as long as the peer has no receive.
void post_work_that_waits(const Qp& qp, uint64_t count) {
  for (uint64_t id = 0; id < count; ++id) {
    qp.receive({id, {qp.node().take(16)}});
    qp.post({.id = id,
             .local = {qp.node().take(16)},
             .flags = id % 2 ? unsigned{IBV_SEND_SIGNALED} : 0});
  }
}

void expect_flushes(const Qp& qp, uint64_t count) {
  for (const Cq* cq : {&qp.sends(), &qp.receives()}) {
    SCOPED_TRACE(cq == &qp.sends() ? "send queue" : "receive queue");
    for (uint64_t id = 0; id < count; ++id) {
      ASSERT_TRUE(cq->yields({.id = id, .status = IBV_WC_WR_FLUSH_ERR, .qpn = qp.number()}));
    }
    ASSERT_TRUE(cq->is_empty());
  }
}

// In Linux 6.1, rxe reports other depths than it granted.
TEST_F(HnsxQpState, QueryReturnsWhatWasSet) {
  const Path path{.mtu = IBV_MTU_2048,
                  .access = IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC,
                  .reads = 4,
                  .ack_timeout = 19,
                  .retries = 5,
                  .rnr_retries = 3,
                  .rnr_timer = 21};
  const Connection connection =
      connected({.sges = 3, .inline_bytes = 60, .signal_all = true}, path);
  const auto& [qp, peer] = connection;
  ibv_qp_init_attr creation{};
  const ibv_qp_attr now = qp.query(&creation);

  EXPECT_EQ(now.qp_state, IBV_QPS_RTS);
  EXPECT_EQ(now.path_mtu, path.mtu);
  EXPECT_EQ(now.qp_access_flags, path.access);
  EXPECT_EQ(now.max_rd_atomic, path.reads);
  EXPECT_EQ(now.max_dest_rd_atomic, path.reads);
  EXPECT_EQ(now.timeout, path.ack_timeout);
  EXPECT_EQ(now.retry_cnt, path.retries);
  EXPECT_EQ(now.rnr_retry, path.rnr_retries);
  EXPECT_EQ(now.min_rnr_timer, path.rnr_timer);
  EXPECT_EQ(now.sq_psn, qp.first_psn());
  EXPECT_EQ(now.rq_psn, peer.first_psn());
  EXPECT_EQ(now.dest_qp_num, peer.number());
  EXPECT_EQ(now.port_num, kPort);

  const ibv_global_route route = local.route_to(remote).grh;
  EXPECT_TRUE(now.ah_attr.is_global);
  EXPECT_EQ(std::to_array(now.ah_attr.grh.dgid.raw), std::to_array(route.dgid.raw));
  EXPECT_EQ(now.ah_attr.grh.sgid_index, route.sgid_index);
  EXPECT_EQ(now.ah_attr.grh.traffic_class, route.traffic_class);

  EXPECT_EQ(creation.qp_type, IBV_QPT_RC);
  EXPECT_TRUE(creation.sq_sig_all);
  EXPECT_EQ(creation.cap.max_send_wr, qp.granted().max_send_wr);
  EXPECT_EQ(creation.cap.max_recv_wr, qp.granted().max_recv_wr);
  EXPECT_EQ(creation.cap.max_send_sge, qp.granted().max_send_sge);
  EXPECT_EQ(creation.cap.max_recv_sge, qp.granted().max_recv_sge);
  EXPECT_EQ(creation.cap.max_inline_data, qp.granted().max_inline_data);
}

TEST_F(CommonQpState, ARefusedTransitionChangesNothing) {
  Qp qp(local);
  const auto refused = [&](ibv_qp_state state) {
    ibv_qp_attr attributes{};
    attributes.qp_state = state;
    return ibv_modify_qp(qp.get(), &attributes, IBV_QP_STATE) == EINVAL;
  };
  EXPECT_TRUE(refused(IBV_QPS_RTS)) << "skips two states";
  EXPECT_TRUE(refused(IBV_QPS_INIT)) << "lacks attributes";
  EXPECT_EQ(qp.query().qp_state, IBV_QPS_RESET);
  ASSERT_TRUE(works({std::move(qp), Qp(remote)}));
}

TEST_F(CommonQpState, ErrorFlushesBothQueuesInOrder) {
  const Connection connection = connected();
  ASSERT_TRUE(works(connection));
  post_work_that_waits(connection.requester, kDepth);
  connection.requester.move_to(IBV_QPS_ERR);
  expect_flushes(connection.requester, kDepth);
}

TEST_F(CommonQpState, ResetMakesAQpAsGoodAsNew) {
  Connection connection = connected();
  auto& [requester, responder] = connection;
  for (const bool through_error : {true, false, true}) {
    SCOPED_TRACE(through_error ? "through ERR" : "straight from RTS");
    ASSERT_TRUE(works(connection));
    if (through_error) {
      post_work_that_waits(requester, 5);
      requester.move_to(IBV_QPS_ERR);
      expect_flushes(requester, 5);
    } else {
      // Must be forgotten. In the other case a flushed SEND, still on its way, could use it.
      responder.receive({99, {remote.take(4000)}});
    }
    requester.move_to(IBV_QPS_RESET);
    responder.move_to(IBV_QPS_RESET);
    connect(requester, responder, {.mtu = through_error ? IBV_MTU_512 : IBV_MTU_2048});
  }
  ASSERT_TRUE(works(connection));
}

// In Linux 6.1, rxe leaves such a receive in its queue.
TEST_F(HnsxQpState, WorkPostedInErrorIsFlushed) {
  for (const bool by_failure : {false, true}) {
    SCOPED_TRACE(by_failure ? "after a failed request" : "after ibv_modify_qp");
    const Connection connection = connected({}, {.rnr_retries = 0});
    const Qp& qp = connection.requester;
    if (by_failure) {
      qp.post({});
      ASSERT_TRUE(qp.sends().yields({.status = IBV_WC_RNR_RETRY_EXC_ERR}));
    } else {
      qp.move_to(IBV_QPS_ERR);
    }
    for (int lap = 0; lap < 3; ++lap) {
      post_work_that_waits(qp, 40);
      expect_flushes(qp, 40);
    }
  }
}

TEST_F(HnsxQpState, ResetAndDestructionTakeTheirCompletionsOutOfASharedCq) {
  const auto cq = std::make_shared<Cq>(local, kDepth);
  const Connection reset(Qp(local, {.cq = cq}), Qp(remote));
  const Connection kept(Qp(local, {.cq = cq}), Qp(remote));
  std::optional<Connection> destroyed(std::in_place, Qp(local, {.cq = cq}), Qp(remote));
  for (uint64_t id = 0; id < 3; ++id) {
    for (const Connection* each : std::array<const Connection*, 3>{&reset, &kept, &*destroyed}) {
      each->requester.receive({.id = id});
      each->responder.post({.id = id});
      ASSERT_TRUE(each->responder.sends().yields({.id = id}));
    }
  }
  reset.requester.move_to(IBV_QPS_RESET);
  destroyed.reset();
  for (uint64_t id = 0; id < 3; ++id) {
    ASSERT_TRUE(cq->yields({.id = id, .qpn = kept.requester.number()}));
  }
  ASSERT_TRUE(cq->is_empty());
}

TEST_F(HnsxQpState, PostingTooEarlyIsRefused) {
  Qp qp(local);
  const PostResult refused{EINVAL, 0};
  EXPECT_EQ(post_chain(qp.get(), {Receive{}}), refused);
  EXPECT_EQ(post_chain(qp.get(), {Request{}}), refused);
  qp.to_init();
  EXPECT_EQ(post_chain(qp.get(), {Request{}}), refused);
  qp.to_rtr(qp);
  EXPECT_EQ(post_chain(qp.get(), {Request{}}), refused);
}

TEST_F(HnsxQpState, TheFirstRequestInRtrRaisesCommunicationEstablished) {
  Qp requester(local);
  Qp responder(remote);
  requester.to_init();
  responder.to_init();
  requester.to_rtr(responder);
  responder.to_rtr(requester);
  requester.to_rts();
  ASSERT_TRUE(remote.raises_nothing());

  Traffic traffic(requester, responder);
  traffic.transfer_by_each_opcode(100);
  ASSERT_TRUE(traffic.succeeds());
  ASSERT_TRUE(remote.raises(IBV_EVENT_COMM_EST, responder.get()));
  ASSERT_TRUE(remote.raises_nothing());
}

}  // namespace
}  // namespace verbs
