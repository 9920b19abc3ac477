// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What a child of fork() can do with its parent's context, and that the parent never notices.
#include <fcntl.h>

#include <thread>

#include "support/child.hpp"
#include "support/dca.hpp"

namespace verbs {
namespace {

constexpr hnsxdv_context_attr kNoPool{};
const hnsxdv_context_attr kPool = with_pool({.unit = kPage, .min = 0});
const ibv_gid kGroup{.raw = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, 239, 1, 2, 3}};

ibv_cq_init_attr_ex extended_cq() {
  ibv_cq_init_attr_ex attributes{};
  attributes.cqe = kDepth;
  return attributes;
}

// The parent has an object of every kind. The parameter says whether its connection uses DCA.
class HnsxFork : public Seeded, public testing::WithParamInterface<bool> {
 protected:
  // Work is in flight across the fork: a receive is posted, and a completion waits to be polled.
  void in_child(const std::function<void()>& act) {
    const Slice source = remote.take(100);
    const Slice target = local.take(100);
    qp.receive({1, {target}});
    qp.post({.id = 2, .opcode = IBV_WR_RDMA_WRITE});
    ASSERT_TRUE(Child(act).ends_well());

    EXPECT_TRUE(qp.sends().yields({.id = 2}));
    connection.responder.post({.id = 3, .local = {source}});
    expect_copy({source}, {target});
    EXPECT_TRUE(connection.responder.sends().yields({.id = 3}));
    EXPECT_TRUE(qp.receives().yields({.id = 1, .length = 100}));
    EXPECT_TRUE(works(connection));
    EXPECT_TRUE(local.raises_nothing());
  }

  Node local{options().local, GetParam() ? &kPool : &kNoPool};
  Node remote{options().remote};
  ibv_context* const context = local.context();
  const QpShape shape{.dca = GetParam(), .batches = true};
  const Connection connection{Qp(local, shape), Qp(remote)};
  const Qp& qp = connection.requester;
  ibv_qp_ex* const batches = ibv_qp_to_qp_ex(qp.get());

  const Cq cq{local, extended_cq()};
  const Srq srq{local, kDepth};
  const Qp datagrams{local, {.type = IBV_QPT_UD}};
  const Handle<ibv_xrcd> xrcd = open_xrcd(local);
  const Qp xrc_target{local, {.type = IBV_QPT_XRC_RECV, .xrcd = xrcd.get()}};
  const Handle<ibv_pd> pd = own(ibv_alloc_pd(context), "PD");
  const Slice bytes = local.take(64);
  const Handle<ibv_mr> mr = bytes.register_in(local.pd(), kFullAccess | IBV_ACCESS_MW_BIND);
  const Handle<ibv_mw> mw = own(ibv_alloc_mw(local.pd(), IBV_MW_TYPE_1), "MW");
  ibv_ah_attr route = local.route_to(remote);
  const Handle<ibv_ah> ah = own(ibv_create_ah(local.pd(), &route), "AH");
  ibv_td_init_attr td_attributes{};
  const Handle<ibv_td> td = own(ibv_alloc_td(context, &td_attributes), "TD");
};

TEST_P(HnsxFork, TheChildCreatesNoQueue) {
  in_child([&] {
    EXPECT_EQ(creation_error(ibv_create_cq(context, 1, nullptr, nullptr, 0)), EPERM);
    ibv_cq_init_attr_ex cq_ex = extended_cq();
    EXPECT_EQ(creation_error(ibv_cq_ex_to_cq(ibv_create_cq_ex(context, &cq_ex))), EPERM);

    ibv_srq_init_attr plain_srq{.srq_context = nullptr, .attr = {1, 1, 0}};
    EXPECT_EQ(creation_error(ibv_create_srq(local.pd(), &plain_srq)), EPERM);
    ibv_srq_init_attr_ex srq_ex{};
    srq_ex.attr = plain_srq.attr;
    srq_ex.comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD | IBV_SRQ_INIT_ATTR_XRCD |
                       IBV_SRQ_INIT_ATTR_CQ;
    srq_ex.srq_type = IBV_SRQT_XRC;
    srq_ex.pd = local.pd();
    srq_ex.xrcd = xrcd.get();
    srq_ex.cq = cq.get();
    EXPECT_EQ(creation_error(ibv_create_srq_ex(context, &srq_ex)), EPERM);

    ibv_qp_init_attr plain_qp{};
    plain_qp.send_cq = plain_qp.recv_cq = cq.get();
    plain_qp.qp_type = IBV_QPT_RC;
    EXPECT_EQ(creation_error(ibv_create_qp(local.pd(), &plain_qp)), EPERM);
    ibv_qp_init_attr_ex qp_ex{};
    std::memcpy(&qp_ex, &plain_qp, sizeof(plain_qp));
    qp_ex.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
    qp_ex.pd = local.pd();
    EXPECT_EQ(creation_error(ibv_create_qp_ex(context, &qp_ex)), EPERM);
    EXPECT_EQ(creation_error(hnsxdv_create_qp(context, &qp_ex, nullptr)), EPERM);

    ibv_qp_open_attr opening{IBV_QP_OPEN_ATTR_NUM | IBV_QP_OPEN_ATTR_XRCD | IBV_QP_OPEN_ATTR_TYPE,
                             xrc_target.number(), xrcd.get(), nullptr, IBV_QPT_XRC_RECV};
    EXPECT_EQ(creation_error(ibv_open_qp(context, &opening)), EPERM);
  });
}

TEST_P(HnsxFork, TheChildCreatesNothingElse) {
  in_child([&] {
    EXPECT_EQ(creation_error(ibv_alloc_pd(context)), EPERM);
    EXPECT_EQ(creation_error(ibv_alloc_td(context, &td_attributes)), EPERM);
    ibv_parent_domain_init_attr parent{};
    parent.pd = local.pd();
    EXPECT_EQ(creation_error(ibv_alloc_parent_domain(context, &parent)), EPERM);
    ibv_xrcd_init_attr domain{IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS, -1, O_CREAT};
    EXPECT_EQ(creation_error(ibv_open_xrcd(context, &domain)), EPERM);
    Bytes memory(100);
    EXPECT_EQ(creation_error(ibv_reg_mr(local.pd(), memory.data(), memory.size(), 0)), EPERM);
    EXPECT_EQ(creation_error(ibv_alloc_mw(local.pd(), IBV_MW_TYPE_2)), EPERM);
    EXPECT_EQ(creation_error(ibv_create_ah(local.pd(), &route)), EPERM);
  });
}

TEST_P(HnsxFork, TheChildModifiesNothing) {
  ASSERT_EQ(ibv_attach_mcast(datagrams.get(), &kGroup, 0), 0);
  in_child([&] {
    ibv_qp_attr to_error{};
    to_error.qp_state = IBV_QPS_ERR;
    EXPECT_EQ(ibv_modify_qp(qp.get(), &to_error, IBV_QP_STATE), EPERM);
    EXPECT_EQ(ibv_modify_qp(xrc_target.get(), &to_error, IBV_QP_STATE), EPERM);
    ibv_srq_attr limit{0, 0, 1};
    EXPECT_EQ(ibv_modify_srq(srq.get(), &limit, IBV_SRQ_LIMIT), EPERM);
    EXPECT_EQ(ibv_resize_cq(qp.sends().get(), 1000), EPERM);
    EXPECT_EQ(ibv_req_notify_cq(cq.get(), 0), EPERM);
    EXPECT_EQ(ibv_attach_mcast(datagrams.get(), &kGroup, 0), EPERM);
    EXPECT_EQ(ibv_detach_mcast(datagrams.get(), &kGroup, 0), EPERM);
    errno = 0;
    EXPECT_EQ(ibv_rereg_mr(mr.get(), IBV_REREG_MR_CHANGE_ACCESS, nullptr, nullptr, 0, 0),
              IBV_REREG_MR_ERR_CMD);
    EXPECT_EQ(errno, EPERM);
  });
  EXPECT_EQ(ibv_detach_mcast(datagrams.get(), &kGroup, 0), 0);
  EXPECT_EQ(srq.query().srq_limit, 0U);
}

// The fixture fails if the parent cannot then destroy each of them.
TEST_P(HnsxFork, TheChildDestroysNothing) {
  in_child([&] {
    EXPECT_EQ(ibv_destroy_ah(ah.get()), EPERM);
    EXPECT_EQ(ibv_dealloc_mw(mw.get()), EPERM);
    EXPECT_EQ(ibv_dereg_mr(mr.get()), EPERM);
    EXPECT_EQ(ibv_destroy_qp(qp.get()), EPERM);
    EXPECT_EQ(ibv_destroy_qp(xrc_target.get()), EPERM);
    EXPECT_EQ(ibv_destroy_srq(srq.get()), EPERM);
    EXPECT_EQ(ibv_destroy_cq(cq.get()), EPERM);
    EXPECT_EQ(ibv_close_xrcd(xrcd.get()), EPERM);
    EXPECT_EQ(ibv_dealloc_td(td.get()), EPERM);
    EXPECT_EQ(ibv_dealloc_pd(pd.get()), EPERM);
  });
}

TEST_P(HnsxFork, TheChildNeitherPostsNorPolls) {
  in_child([&] {
    const PostResult refused{EPERM, 0};
    EXPECT_EQ(post_chain(qp.get(), {Request{}, Request{}}), refused);
    EXPECT_EQ(post_chain(qp.get(), {Receive{}, Receive{}}), refused);
    EXPECT_EQ(post_chain(srq.get(), {Receive{}, Receive{}}), refused);
    ibv_mw_bind binding{1, 0, {mr.get(), bytes.address(), bytes.length, IBV_ACCESS_REMOTE_READ}};
    EXPECT_EQ(ibv_bind_mw(qp.get(), mw.get(), &binding), EPERM);

    ibv_wc wc{};
    EXPECT_EQ(ibv_poll_cq(qp.sends().get(), 1, &wc), -EPERM);
    auto* const extended = reinterpret_cast<ibv_cq_ex*>(cq.get());
    ibv_poll_cq_attr attributes{};
    EXPECT_EQ(ibv_start_poll(extended, &attributes), EPERM);
    EXPECT_EQ(ibv_next_poll(extended), EPERM);
  });
}

// The parent holds the batch's lock at the fork, so a child that took it would hang.
TEST_P(HnsxFork, TheChildCompletesNoBatch) {
  ibv_wr_start(batches);
  in_child([&] {
    const std::array<uint64_t, 2> operand{};
    ibv_wr_start(batches);
    ibv_wr_send(batches);
    ibv_wr_set_sge(batches, bytes.lkey, bytes.address(), bytes.length);
    hnsxdv_wr_atomic_fetch_add(batches, 0, 0, operand.data(), sizeof(operand));
    hnsxdv_wr_atomic_cmp_swp(batches, 0, 0, operand.data(), operand.data(), sizeof(operand));
    EXPECT_EQ(ibv_wr_complete(batches), EPERM);
    ibv_wr_start(batches);
    ibv_wr_abort(batches);
    EXPECT_EQ(ibv_wr_complete(batches), EPERM);
  });
  batches->wr_id = 4;
  batches->wr_flags = IBV_SEND_SIGNALED;
  ibv_wr_rdma_write(batches, 0, 0);
  ASSERT_EQ(ibv_wr_complete(batches), 0);
  EXPECT_TRUE(qp.sends().yields({.id = 4}));
}

TEST_P(HnsxFork, TheChildQueriesAndCloses) {
  const uint32_t srq_number = srq.number();
  in_child([&] {
    EXPECT_GT(local.limits().max_qp, 0);
    ibv_port_attr port{};
    EXPECT_EQ(ibv_query_port(context, kPort, &port), 0);
    hnsxdv_device_attr direct{};
    EXPECT_EQ(hnsxdv_query_device(context, &direct), 0);
    EXPECT_EQ(qp.query().qp_state, IBV_QPS_RTS);
    EXPECT_EQ(xrc_target.query().qp_state, IBV_QPS_RESET);
    EXPECT_EQ(srq.query().max_wr, kDepth);
    EXPECT_EQ(srq.number(), srq_number);
    EXPECT_EQ(ibv_close_device(context), 0);
  });
}

// In the parent, either of these would have the provider flush the QP.
TEST_P(HnsxFork, TheChildHearsOfAFailedQpAndLeavesItAlone) {
  const Connection broken{Qp(remote), Qp(local, shape)};
  const Qp& victim = broken.responder;
  victim.receive({.id = 7});
  Slice forbidden = local.take(8);
  forbidden.rkey ^= 1;
  ASSERT_TRUE(is_denied(broken, IBV_WR_RDMA_WRITE, forbidden));

  ASSERT_TRUE(Child([&] {
                EXPECT_TRUE(local.raises(IBV_EVENT_QP_ACCESS_ERR, victim.get()));
                EXPECT_EQ(victim.query().qp_state, IBV_QPS_ERR);
              }).ends_well());
  // The kernel counts the event as delivered, so the parent must acknowledge it before a destroy.
  ibv_async_event taken{.element = {.qp = victim.get()}, .event_type = IBV_EVENT_QP_ACCESS_ERR};
  ibv_ack_async_event(&taken);

  EXPECT_EQ(victim.query().qp_state, IBV_QPS_ERR);
  EXPECT_TRUE(victim.receives().yields({.id = 7, .status = IBV_WC_WR_FLUSH_ERR}));
  EXPECT_TRUE(works(connection));
}

TEST_P(HnsxFork, AContextThatTheChildOpensWorksButNotInItsOwnChild) {
  in_child([&] {
    Node near(options().local, GetParam() ? &kPool : &kNoPool);
    Node far(options().remote);
    const Connection fresh{Qp(near, shape), Qp(far)};
    EXPECT_TRUE(works(fresh));
    EXPECT_EQ(ibv_close_device(context), 0);
    EXPECT_TRUE(
        Child([&] { EXPECT_EQ(creation_error(ibv_alloc_pd(near.context())), EPERM); }).ends_well());
    EXPECT_TRUE(works(fresh));
  });
}

// Were the queues shared with a living child, the parent's next write would go to a copy.
TEST_P(HnsxFork, TheParentKeepsItsPagesWhileTheChildLives) {
  ASSERT_TRUE(works(connection));
  Child child([] { pause(); });
  for (uint32_t round = 0; round < kDepth / 2; ++round) ASSERT_TRUE(works(connection));
  EXPECT_TRUE(works({Qp(local, shape), Qp(remote)}));
  EXPECT_FALSE(child.has_ended());
}

// The other thread holds the provider's locks at some of the forks.
TEST_P(HnsxFork, AnotherThreadMayBeInsideTheProvider) {
  const std::jthread worker([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      EXPECT_EQ(qp.query().qp_state, IBV_QPS_RTS);
      EXPECT_TRUE(qp.sends().is_empty());
    }
  });
  for (int round = 0; round < 10; ++round) {
    EXPECT_TRUE(Child([&] {
                  ibv_wc wc{};
                  EXPECT_EQ(qp.query().qp_state, IBV_QPS_RTS);
                  EXPECT_EQ(ibv_poll_cq(qp.sends().get(), 1, &wc), -EPERM);
                  EXPECT_EQ(ibv_close_device(context), 0);
                }).ends_well());
  }
}

INSTANTIATE_TEST_SUITE_P(, HnsxFork, testing::Bool(),
                         [](const auto& test) { return test.param ? "Dca" : "Plain"; });

}  // namespace
}  // namespace verbs
