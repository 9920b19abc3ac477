// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Shared receive queues under RC.

#include <deque>

#include "support/fixture.hpp"

namespace verbs {
namespace {

class SharedReceives : public TwoNodes {
 protected:
  Connection connected_to_srq() { return {Qp(local), Qp(remote, {.srq = &srq})}; }

  // Gives the SRQ a receive, and returns the SEND that is to fill it.
  Request prepare(uint64_t id, uint32_t length = 50) {
    Request request{.id = id, .local = {local.take(length)}};
    const Slices buffers = remote.memory().take_each(random_split(length, kSges));
    expect_copy(request.local, buffers);
    srq.receive({id, buffers});
    return request;
  }

  static void deliver(const Connection& connection, const Request& request) {
    connection.requester.post(request);
    ASSERT_TRUE(connection.responder.receives().yields({.id = request.id,
                                                        .length = total_length(request.local),
                                                        .qpn = connection.responder.number()}));
    ASSERT_TRUE(connection.requester.sends().yields({.id = request.id}));
  }

  static constexpr uint32_t kSges = 3;
  Srq srq{remote, kDepth, kSges};
};

using DataPathSrq = SharedReceives;
using CommonSrq = SharedReceives;
using HnsxSrq = SharedReceives;

TEST_F(DataPathSrq, InterleavedMessagesEachKeepTheirReceive) {
  constexpr uint32_t kQps = 3, kEach = 6, kLength = 2500;
  Slices sources;
  Slices buffers;
  std::vector<Connection> connections;
  while (connections.size() < kQps) connections.push_back(connected_to_srq());
  for (uint64_t id = 0; id < kQps * kEach; ++id) {
    sources.push_back(local.take(kLength));
    srq.receive({id, {buffers.emplace_back(remote.take(kLength))}});
  }
  for (uint64_t id = 0; id < sources.size(); ++id) {
    connections[id % kQps].requester.post({.id = id, .local = {sources[id]}});
  }

  for (uint64_t id = 0; id < sources.size(); ++id) {
    const auto& [requester, responder] = connections[id % kQps];
    ASSERT_TRUE(requester.sends().yields({.id = id}));
    const ibv_wc wc = responder.receives().next();
    ASSERT_TRUE(matches(wc, {.id = wc.wr_id, .length = kLength, .qpn = responder.number()}));
    expect_copy({sources[id]}, {buffers.at(wc.wr_id)});
  }
  ASSERT_TRUE(memory_matches_model());
}

TEST_F(CommonSrq, ReceivesAreUsedInOrderOverManyLaps) {
  const std::array connections{connected_to_srq(), connected_to_srq()};
  for (uint64_t id = 0; id < 4 * kDepth;) {
    std::vector<Request> requests(random_between(1, kDepth));
    for (Request& request : requests) request = prepare(id++, random_between(0, 1500));
    for (const Request& request : requests) deliver(connections[random_between(0, 1)], request);
    ASSERT_TRUE(memory_matches_model());
  }
}

TEST_F(CommonSrq, AnEmptySrqMakesTheSenderWait) {
  const Connection connection = connected_to_srq();
  const Slice source = local.take(100);
  const Slice buffer = remote.take(100);
  connection.requester.post({.local = {source}});
  ASSERT_TRUE(connection.requester.sends().stays_empty());
  expect_copy({source}, {buffer});
  srq.receive({7, {buffer}});
  ASSERT_TRUE(connection.responder.receives().yields({.id = 7, .length = 100}));
  ASSERT_TRUE(connection.requester.sends().yields({}));
}

TEST_F(CommonSrq, FallingBelowTheLimitRaisesOneEvent) {
  constexpr uint32_t kLimit = 4;
  const Connection connection = connected_to_srq();
  for (int arming = 0; arming < 2; ++arming) {
    SCOPED_TRACE(label("arming", arming));
    std::vector<Request> requests;
    while (requests.size() < kLimit + 1) requests.push_back(prepare(requests.size()));
    ibv_srq_attr attributes{.max_wr = 0, .max_sge = 0, .srq_limit = kLimit};
    ASSERT_EQ(ibv_modify_srq(srq.get(), &attributes, IBV_SRQ_LIMIT), 0);
    ASSERT_EQ(srq.query().srq_limit, kLimit);

    deliver(connection, requests[0]);
    ASSERT_TRUE(remote.raises_nothing());
    deliver(connection, requests[1]);
    ASSERT_TRUE(remote.raises(IBV_EVENT_SRQ_LIMIT_REACHED, srq.get()));
    ASSERT_EQ(srq.query().srq_limit, 0U);
    for (size_t i = 2; i < requests.size(); ++i) deliver(connection, requests[i]);
    ASSERT_TRUE(remote.raises_nothing());
  }
}

// rxe raises no event.
TEST_F(HnsxSrq, AQpInErrorRaisesLastWqeAndLeavesTheReceivesToOthers) {
  const Connection failing = connected_to_srq();
  const Connection healthy = connected_to_srq();
  const Request request = prepare(1);
  failing.responder.move_to(IBV_QPS_ERR);
  ASSERT_TRUE(remote.raises(IBV_EVENT_QP_LAST_WQE_REACHED, failing.responder.get()));
  ASSERT_TRUE(remote.raises_nothing());
  ASSERT_TRUE(failing.responder.receives().is_empty());
  deliver(healthy, request);
}

TEST_F(HnsxSrq, GrowsUnderTrafficAndKeepsEveryReceive) {
  const Connection connection = connected_to_srq();
  uint64_t next = 0;
  std::deque<Request> waiting;
  for (uint32_t depth = 2 * kDepth; depth <= 16 * kDepth; depth *= 2) {
    while (waiting.size() < depth / 2) waiting.push_back(prepare(next++, 3));
    ASSERT_EQ(post_chain(srq.get(), {Receive{}}).error, ENOMEM);

    constexpr uint32_t kInFlight = 40;
    for (uint32_t index = 0; index < kInFlight; ++index) connection.requester.post(waiting[index]);
    ibv_srq_attr attributes{.max_wr = depth - 1, .max_sge = 0, .srq_limit = 0};
    ASSERT_EQ(ibv_modify_srq(srq.get(), &attributes, IBV_SRQ_MAX_WR), 0);
    ASSERT_EQ(attributes.max_wr, depth);
    ASSERT_EQ(srq.query().max_wr, depth);
    for (uint32_t index = 0; index < kInFlight; ++index, waiting.pop_front()) {
      ASSERT_TRUE(connection.responder.receives().yields({.id = waiting.front().id}));
      ASSERT_TRUE(connection.requester.sends().yields({.id = waiting.front().id}));
    }
  }
  for (const Request& request : waiting) deliver(connection, request);
}

TEST_F(HnsxSrq, AResizeThatIsRefusedChangesNothing) {
  const Connection connection = connected_to_srq();
  const std::array requests{prepare(1), prepare(2)};
  const auto resize = [&](uint32_t depth, uint32_t limit = 0) {
    ibv_srq_attr attributes{depth, 0, limit};
    return ibv_modify_srq(srq.get(), &attributes, IBV_SRQ_MAX_WR | IBV_SRQ_LIMIT);
  };
  EXPECT_EQ(resize(0), EINVAL);
  EXPECT_EQ(resize(1), EINVAL);
  EXPECT_EQ(resize(remote.limits().max_srq_wr + 1), EINVAL);
  EXPECT_EQ(resize(2 * kDepth, 2 * kDepth + 1), EINVAL);
  EXPECT_EQ(resize(2), 0);
  EXPECT_EQ(srq.query().max_wr, kDepth);

  ASSERT_EQ(resize(2 * kDepth, 1), 0);
  for (const Request& request : requests) deliver(connection, request);
  EXPECT_TRUE(remote.raises(IBV_EVENT_SRQ_LIMIT_REACHED, srq.get()));
}

}  // namespace
}  // namespace verbs
