// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Dynamic Context Attachment, as an application sees it.

#include "support/dca.hpp"

#include "support/wait.hpp"

namespace verbs {
namespace {

using HnsxDca = WithPool;

constexpr uint64_t kDefaultUnit = 256 << 10;
constexpr PoolSizes kOnePage{.max = kPage};
// The least in which a QP with both queues can be made.
constexpr PoolSizes kTwoPages{.max = 2 * kPage};

void write_once(const Connection& connection) {
  Traffic traffic(connection);
  traffic.transfer(IBV_WR_RDMA_WRITE, 64);
  ASSERT_TRUE(traffic.completes());
}

// Returns once the responder has the message, and the requester has had time to hear so.
void deliver_unpolled(const Connection& connection, uint64_t id, unsigned flags) {
  const Slice source = connection.requester.node().take(32);
  const Slice buffer = connection.responder.node().take(32);
  expect_copy({source}, {buffer});
  connection.responder.receive({id, {buffer}});
  connection.requester.post({.id = id, .local = {source}, .flags = flags});
  ASSERT_TRUE(connection.responder.receives().yields({.id = id}));
  ASSERT_TRUE(connection.responder.receives().stays_empty());
}

TEST_F(HnsxDca, AQpHasNoPagesUntilItIsPostedTo) {
  open({});
  const Connection connection = connected();
  EXPECT_EQ(pool_bytes(), 0);
  ASSERT_TRUE(works(connection));
  EXPECT_EQ(pool_bytes(), kDefaultUnit);
  EXPECT_EQ(attached_bytes(), kPage);
  EXPECT_EQ(counted("dca_attached_qps"), 1);
}

TEST_F(HnsxDca, ABusyQpIsAttachedOnce) {
  open({});
  const Connection connection = connected();
  for (uint32_t i = 0; i < 3 * kDepth; ++i) write_once(connection);
  EXPECT_EQ(counted("dca_attaches"), 1);
  EXPECT_EQ(counted("dca_detaches"), 0);
}

TEST_F(HnsxDca, IdlePagesAreTakenBeforeThePoolGrows) {
  open({.unit = kPage});
  for (const Connection& connection : many_connected(10)) write_once(connection);
  EXPECT_EQ(pool_bytes(), kPage);
  EXPECT_EQ(counted("dca_attaches"), 10);
}

TEST_F(HnsxDca, AQpWhoseLastSendWasUnsignalledIsIdleToo) {
  open({.unit = kPage});
  const std::vector connections = many_connected(4);
  for (const Connection& connection : connections) deliver_unpolled(connection, 1, 0);
  EXPECT_EQ(pool_bytes(), kPage);
  for (const Connection& connection : connections) ASSERT_TRUE(works(connection));
}

TEST_F(HnsxDca, ASendIdOutlivesItsPages) {
  open({.unit = kPage});
  const std::vector connections = many_connected(3);
  uint64_t id = 0;
  for (int lap = 0; lap < 2; ++lap)
    for (const Connection& each : connections) deliver_unpolled(each, id++, IBV_SEND_SIGNALED);
  EXPECT_EQ(counted("dca_detaches"), 5);
  for (id = 0; id < 6; ++id) ASSERT_TRUE(connections[id % 3].requester.sends().yields({.id = id}));
}

TEST_F(HnsxDca, AReceiveIdOutlivesItsPages) {
  open(kTwoPages);
  const std::vector connections = many_connected(4);
  for (uint64_t id = 0; id < connections.size(); ++id) {
    connections[id].requester.receive({id, {}});
    connections[id].responder.post({});
    ASSERT_TRUE(connections[id].responder.sends().yields({}));
  }
  EXPECT_EQ(counted("dca_detaches"), 2);
  for (uint64_t id = 0; id < connections.size(); ++id)
    ASSERT_TRUE(connections[id].requester.receives().yields({.id = id}));
}

TEST_F(HnsxDca, AQpWithReceivesPostedStillReturnsItsSendPages) {
  open(kTwoPages);
  const Connection listening = connected();
  const Connection other = connected();
  const Slice source = remote->take(64);
  const Slice buffer = local->take(64);
  listening.requester.receive({7, {buffer}});
  write_once(listening);
  write_once(other);
  EXPECT_EQ(counted("dca_detaches"), 1);

  expect_copy({source}, {buffer});
  listening.responder.post({.local = {source}});
  ASSERT_TRUE(listening.requester.receives().yields({.id = 7, .length = 64}));
}

TEST_F(HnsxDca, ReceivesPostedInInitAreFilled) {
  open({});
  Qp receiver(*local, kDcaShape);
  Qp sender(*remote);
  const Slice source = remote->take(64);
  const Slice buffer = local->take(64);
  receiver.to_init();
  receiver.receive({7, {buffer}});
  sender.to_init();
  receiver.to_rtr(sender);
  sender.to_rtr(receiver);
  sender.to_rts();

  expect_copy({source}, {buffer});
  sender.post({.local = {source}});
  ASSERT_TRUE(receiver.receives().yields({.id = 7, .length = 64}));
}

TEST_F(HnsxDca, APoolFullOfWorkInFlightRefusesAPostAndLosesNothing) {
  open(kTwoPages);
  const std::vector connections = many_connected(3);
  // Each has been idle, so the pool has a reason to think that it still is.
  for (const Connection& connection : connections) write_once(connection);
  const Slice first = start_stalled_send(connections[0]);
  const Slice second = start_stalled_send(connections[1]);

  ibv_qp* const third = connections[2].requester.get();
  EXPECT_EQ(post_chain(third, {Request{}}), (PostResult{ENOMEM, 0}));
  EXPECT_EQ(post_chain(third, {Receive{}}), (PostResult{ENOMEM, 0}));
  EXPECT_EQ(counted("dca_attach_failures"), 2);
  EXPECT_GT(counted("dca_detach_refusals"), 0);

  ASSERT_TRUE(finishes(connections[0], first));
  ASSERT_TRUE(works(connections[2]));
  ASSERT_TRUE(finishes(connections[1], second));
}

TEST_F(HnsxDca, ThePoolGrowsByUnitsToItsMaximumAndShrinksToItsMinimum) {
  open({.unit = 2 * kPage, .min = 4 * kPage, .max = 7 * kPage});
  const std::vector connections = many_connected(7);
  Slices sources;
  for (const uint64_t pages : {2, 2, 4, 4, 6, 6, 7}) {
    sources.push_back(start_stalled_send(connections[sources.size()]));
    EXPECT_EQ(pool_bytes(), pages * kPage);
  }
  for (size_t i = 0; i < sources.size(); ++i) ASSERT_TRUE(finishes(connections[i], sources[i]));
  // QPs that have been busy for long keep their pages until a later poll.
  EXPECT_TRUE(eventually(
      [&] { return connections[0].requester.sends().is_empty() && pool_bytes() == 4 * kPage; }));
}

TEST_F(HnsxDca, AMinimumOfZeroFreesEverything) {
  open({.min = 0});
  const Connection connection = connected();
  write_once(connection);
  EXPECT_EQ(pool_bytes(), 0);
}

class HnsxDcaBurst : public WithPool {
 protected:
  void SetUp() override {
    open({});
    connections = many_connected(12, {.depth = 1024});
  }
  void TearDown() override {
    connections.clear();
    WithPool::TearDown();
  }

  void burst() {
    Slices sources;
    for (const Connection& each : connections) sources.push_back(start_stalled_send(each));
    ASSERT_GE(pool_bytes(), 3 * kDefaultUnit);
    for (size_t i = 0; i < sources.size(); ++i) ASSERT_TRUE(finishes(connections[i], sources[i]));
  }

  std::vector<Connection> connections;
};

TEST_F(HnsxDcaBurst, TheDefaultPoolShrinksAsABurstIsPolled) {
  // A burst that lasts longer counts as a steady load, whose pages wait for a later poll.
  constexpr std::chrono::milliseconds kShort{180};
  const auto start = std::chrono::steady_clock::now();
  burst();
  const bool was_short = std::chrono::steady_clock::now() - start < kShort;
  EXPECT_TRUE(pool_bytes() == kDefaultUnit || !was_short);
  EXPECT_TRUE(eventually([this] {
    return connections[0].requester.sends().is_empty() && pool_bytes() == kDefaultUnit;
  }));
}

TEST_F(HnsxDcaBurst, ABusyQpDoesNotHoldUpTheShrinking) {
  for (int i = 0; i < 3; ++i) burst();
  EXPECT_TRUE(eventually([this] {
    write_once(connections.back());
    return pool_bytes() == kDefaultUnit;
  }));
}

TEST_F(HnsxDca, ResetAndErrorGiveThePagesBack) {
  open({});
  Connection connection = connected();
  for (const ibv_qp_state state : {IBV_QPS_ERR, IBV_QPS_RESET}) {
    connection.requester.receive({7, {}});
    start_stalled_send(connection);
    EXPECT_EQ(attached_bytes(), 2 * kPage);
    connection.requester.move_to(state);
    EXPECT_EQ(attached_bytes(), 0) << "in state " << state;
    if (state == IBV_QPS_ERR) {
      EXPECT_TRUE(connection.requester.receives().yields({.id = 7, .status = IBV_WC_WR_FLUSH_ERR}));
    }

    connection.requester.move_to(IBV_QPS_RESET);
    connection.responder.move_to(IBV_QPS_RESET);
    connect(connection.requester, connection.responder);
    ASSERT_TRUE(works(connection));
  }
}

using Hip09Dca = WithPool;

TEST_F(Hip09Dca, AQpWithAnRqKeepsItsWholeBufferUntilItStops) {
  open({.unit = kPage, .min = 0});
  Connection connection(Qp(*local, kDcaShape), Qp(*remote));
  for (const ibv_qp_state state : {IBV_QPS_ERR, IBV_QPS_RESET}) {
    write_once(connection);
    EXPECT_EQ(attached_bytes(), 2 * kPage);
    Traffic back(connection.responder, connection.requester);
    back.transfer(IBV_WR_SEND, 20);
    ASSERT_TRUE(back.succeeds());
    EXPECT_EQ(attached_bytes(), 2 * kPage);
    connection.requester.move_to(state);
    EXPECT_EQ(attached_bytes(), 0) << "in state " << state;

    connection.requester.move_to(IBV_QPS_RESET);
    connection.responder.move_to(IBV_QPS_RESET);
    connect(connection.requester, connection.responder);
  }
}

// To the card, its indices then look like those of an empty one.
TEST_F(Hip09Dca, AFullRingKeepsItsPages) {
  open(kOnePage);
  const std::vector connections = many_connected(2);
  Slices sources;
  while (sources.size() < kDepth) sources.push_back(start_stalled_send(connections[0]));
  EXPECT_EQ(post_chain(connections[1].requester.get(), {Request{}}), (PostResult{ENOMEM, 0}));
  for (const Slice& source : sources) ASSERT_TRUE(finishes(connections[0], source));
  EXPECT_TRUE(works(connections[1]));
}

TEST_F(HnsxDca, AQpThatCouldNeverFitIsRefusedAtOnce) {
  open(kOnePage);
  const Cq cq(*local, kDepth);
  ibv_qp_init_attr_ex attributes{};
  attributes.send_cq = attributes.recv_cq = cq.get();
  attributes.qp_type = IBV_QPT_RC;
  attributes.comp_mask = IBV_QP_INIT_ATTR_PD;
  attributes.pd = local->pd();
  const hnsxdv_qp_init_attr dca{HNSXDV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS,
                                HNSXDV_QP_CREATE_ENABLE_DCA_MODE, 0};
  EXPECT_EQ(creation_error(hnsxdv_create_qp(local->context(), &attributes, &dca)), 0);
  attributes.cap.max_send_wr = kDepth + 1;
  EXPECT_EQ(creation_error(hnsxdv_create_qp(local->context(), &attributes, &dca)), ENOMEM);
}

}  // namespace
}  // namespace verbs
