// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A responder that is not ready, or not there.

#include "support/fixture.hpp"

namespace verbs {
namespace {

using DataPathRetry = TwoNodes;
using CommonRetry = TwoNodes;
using HnsxRetry = TwoNodes;

// 4 ms
constexpr uint8_t kShortAckTimeout = 10;

void expect_failure_then_flushes(const Qp& qp, ibv_wr_opcode opcode, const Slice& target,
                                 ibv_wc_status status) {
  constexpr uint64_t kRequests = 3;
  std::vector<Request> chain;
  for (uint64_t id = 0; id < kRequests; ++id) {
    chain.push_back(
        {.id = id, .opcode = opcode, .local = {qp.node().memory().take_word()}, .remote = target});
  }
  ASSERT_EQ(post_chain(qp.get(), chain).error, 0);
  for (uint64_t id = 0; id < kRequests; ++id) {
    ASSERT_TRUE(qp.sends().yields({.id = id, .status = id == 0 ? status : IBV_WC_WR_FLUSH_ERR}));
  }
  ASSERT_TRUE(qp.reaches(IBV_QPS_ERR));
}

TEST_F(DataPathRetry, MessageWaitsForALateReceive) {
  // 5 ms, since on a lossy link each round risks an ACK timeout.
  const Connection connection = connected({}, {.rnr_timer = 18});
  const auto& [requester, responder] = connection;
  for (const ibv_wr_opcode opcode : {IBV_WR_SEND_WITH_IMM, IBV_WR_RDMA_WRITE_WITH_IMM}) {
    SCOPED_TRACE(name_of(opcode));
    const Slice source = local.take(2500);
    const Slice target = remote.take(source.length);
    expect_copy({source}, {target});
    requester.post({.opcode = opcode, .local = {source}, .remote = target, .immediate = 9});
    ASSERT_TRUE(requester.sends().stays_empty());

    responder.receive({.into = {target}});
    ASSERT_TRUE(responder.receives().yields({.length = source.length, .immediate = 9}));
    ASSERT_TRUE(requester.sends().yields({}));
    ASSERT_TRUE(memory_matches_model());
  }
  ASSERT_TRUE(works(connection));
}

TEST_F(CommonRetry, RnrRetriesRunOut) {
  for (const uint8_t retries : {0, 3}) {
    SCOPED_TRACE(label(+retries, "retries"));
    const Connection connection = connected({}, {.rnr_retries = retries});
    expect_failure_then_flushes(connection.requester, IBV_WR_SEND, {}, IBV_WC_RNR_RETRY_EXC_ERR);
    ASSERT_EQ(connection.responder.query().qp_state, IBV_QPS_RTS);
  }
}

TEST_F(CommonRetry, RetriesRunOutAgainstAPeerInResetOrError) {
  for (const ibv_qp_state state : {IBV_QPS_RESET, IBV_QPS_ERR}) {
    for (const ibv_wr_opcode opcode : kOneSided) {
      SCOPED_TRACE(label(name_of(opcode), "to state", state));
      const Connection connection = connected({}, {.ack_timeout = kShortAckTimeout, .retries = 1});
      connection.responder.move_to(state);
      expect_failure_then_flushes(connection.requester, opcode, remote.memory().take_word(),
                                  IBV_WC_RETRY_EXC_ERR);
      ASSERT_TRUE(memory_matches_model());
    }
  }
}

TEST_F(CommonRetry, RetriesReachAPeerThatBecomesReadyLate) {
  // 67 ms, and 7 retries.
  const Path path{.ack_timeout = 14};
  Qp requester(local);
  Qp responder(remote);
  requester.to_init(path);
  responder.to_init(path);
  requester.to_rtr(responder, path);
  requester.to_rts(path);

  Traffic traffic(requester, responder);
  traffic.transfer_by_each_opcode(100);
  ASSERT_TRUE(requester.sends().stays_empty());
  responder.to_rtr(requester, path);
  ASSERT_TRUE(traffic.succeeds());
}

// rxe takes 7 to mean for ever, which is true only of the RNR count.
TEST_F(HnsxRetry, SevenRetriesRunOutAgainstADestroyedPeer) {
  const Qp survivor = connected({}, {.ack_timeout = kShortAckTimeout, .retries = 7}).requester;
  expect_failure_then_flushes(survivor, IBV_WR_SEND, {}, IBV_WC_RETRY_EXC_ERR);
}

}  // namespace
}  // namespace verbs
