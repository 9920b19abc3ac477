// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Completion events, and CQ overflow.

#include "support/fixture.hpp"
#include "support/wait.hpp"

namespace verbs {
namespace {

class CqEvent : public TwoNodes {
 protected:
  void arm(bool solicited_only) { ASSERT_EQ(ibv_req_notify_cq(cq->get(), solicited_only), 0); }

  void deliver(ibv_wr_opcode opcode, unsigned flags = 0) {
    traffic.transfer(opcode, 2500, IBV_SEND_SIGNALED | flags);
    ASSERT_TRUE(traffic.succeeds());
  }

  testing::AssertionResult notifies(std::chrono::milliseconds limit = kDeadline) {
    if (!becomes_readable(channel->fd, limit)) return testing::AssertionFailure() << "no event";
    ibv_cq* source = nullptr;
    void* context = nullptr;
    if (ibv_get_cq_event(channel.get(), &source, &context) != 0) {
      return testing::AssertionFailure() << "ibv_get_cq_event failed";
    }
    ibv_ack_cq_events(source, 1);
    EXPECT_EQ(source, cq->get());
    EXPECT_EQ(context, cq.get());
    return testing::AssertionSuccess();
  }

  Handle<ibv_comp_channel> channel = own(ibv_create_comp_channel(remote.context()), "channel");
  std::shared_ptr<Cq> cq = std::make_shared<Cq>(remote, 2 * kDepth, channel.get());
  Connection connection{Qp(local), Qp(remote, {.cq = cq})};
  Traffic traffic{connection};
};

using CommonCqEvent = CqEvent;
using HnsxCqEvent = CqEvent;
using CommonCqOverflow = TwoNodes;

TEST_F(CommonCqEvent, EachArmingGivesOneEvent) {
  for (int arming = 0; arming < 2; ++arming) {
    deliver(IBV_WR_SEND, IBV_SEND_SOLICITED);
    ASSERT_FALSE(notifies(kQuietPeriod));
    arm(false);
    ASSERT_FALSE(notifies(kQuietPeriod));
    deliver(IBV_WR_SEND);
    ASSERT_TRUE(notifies());
  }
}

TEST_F(CommonCqEvent, SolicitedOnlyWaitsForTheFlag) {
  for (const ibv_wr_opcode opcode : {IBV_WR_SEND, IBV_WR_RDMA_WRITE_WITH_IMM}) {
    SCOPED_TRACE(name_of(opcode));
    arm(true);
    deliver(opcode);
    ASSERT_FALSE(notifies(kQuietPeriod));
    deliver(opcode, IBV_SEND_SOLICITED);
    ASSERT_TRUE(notifies());
  }
}

TEST_F(CommonCqEvent, ArmingForAllWidensSolicitedOnly) {
  arm(true);
  arm(false);
  deliver(IBV_WR_SEND);
  ASSERT_TRUE(notifies());
}

TEST_F(CommonCqEvent, ASendCompletionNotifiesToo) {
  Traffic back(connection.responder, connection.requester);
  arm(false);
  back.transfer(IBV_WR_RDMA_WRITE, 10);
  ASSERT_TRUE(notifies());
  ASSERT_TRUE(back.succeeds());
}

// rxe notifies only for the flag.
TEST_F(HnsxCqEvent, AFailedCompletionCountsAsSolicited) {
  connection.responder.receive({});
  arm(true);
  connection.responder.move_to(IBV_QPS_ERR);
  ASSERT_TRUE(notifies());
  ASSERT_TRUE(cq->yields({.status = IBV_WC_WR_FLUSH_ERR}));
}

TEST_F(CommonCqEvent, ArmThenPollThenSleepMissesNothing) {
  for (uint64_t id = 0; id < 300; ++id) {
    connection.responder.receive({.id = id});
    connection.requester.post({.id = id});
    std::optional<ibv_wc> wc;
    for (arm(false); !(wc = cq->poll()); arm(false)) ASSERT_TRUE(notifies()) << "message " << id;
    ASSERT_TRUE(matches(*wc, {.id = id}));
    ASSERT_TRUE(connection.requester.sends().yields({.id = id}));
  }
}

TEST_F(CommonCqOverflow, ACqHoldsItsDepthAndRaisesAnErrorBeyond) {
  const auto cq = std::make_shared<Cq>(remote, kDepth);
  const auto depth = static_cast<uint32_t>(cq->get()->cqe);
  const Connection connection(Qp(local), Qp(remote, {.depth = 4 * depth, .cq = cq}));
  const auto fill = [&] {
    for (uint64_t id = 0; id < depth; ++id) {
      connection.responder.receive({.id = id});
      connection.requester.post({.id = id});
      ASSERT_TRUE(connection.requester.sends().yields({.id = id}));
    }
  };
  fill();
  for (uint64_t id = 0; id < depth; ++id) ASSERT_TRUE(cq->yields({.id = id}));
  fill();
  ASSERT_TRUE(remote.raises_nothing());

  // Two, in case the ring has a spare entry.
  connection.responder.receive({});
  connection.responder.receive({});
  ASSERT_EQ(post_chain(connection.requester.get(), {Request{}, Request{}}).error, 0);
  ASSERT_TRUE(remote.raises(IBV_EVENT_CQ_ERR, cq->get()));
  ASSERT_TRUE(works(connected()));
}

TEST_F(HnsxCqEvent, AModeratedEventWaitsForItsCountOrItsPeriod) {
  constexpr std::chrono::microseconds kPeriod{60'000};
  const auto moderate = [&](uint16_t count, std::chrono::microseconds period) {
    ibv_modify_cq_attr attributes{IBV_CQ_ATTR_MODERATE,
                                  {count, static_cast<uint16_t>(period.count())}};
    ASSERT_EQ(ibv_modify_cq(cq->get(), &attributes), 0);
  };
  // A slow machine can only make an event later, so the quickest of several tells.
  const auto delay_after = [&](int completions) {
    auto least = std::chrono::steady_clock::duration::max();
    for (int round = 0; round < 8; ++round) {
      arm(false);
      const auto start = std::chrono::steady_clock::now();
      for (int count = 0; count < completions; ++count) traffic.transfer(IBV_WR_SEND, 1);
      EXPECT_TRUE(notifies());
      least = std::min(least, std::chrono::steady_clock::now() - start);
      EXPECT_TRUE(traffic.succeeds());
      if (least < kPeriod) break;
    }
    return least;
  };
  moderate(3, kPeriod);
  EXPECT_GE(delay_after(2), kPeriod);
  EXPECT_LT(delay_after(3), kPeriod);
  moderate(0, {});
  EXPECT_LT(delay_after(1), kPeriod);
}

}  // namespace
}  // namespace verbs
