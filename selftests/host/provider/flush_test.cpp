// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// However a QP's failure comes to light, the device is told to flush all that is ever posted.
#include <unistd.h>

#include "fixture.hpp"

namespace hnsx::test {
namespace {

class Flush : public ProviderTest {
 protected:
  void SetUp() override {
    open();
    qp = ready_qp();
    ASSERT_EQ(post_send(qp), 0);
    ASSERT_EQ(post_send(qp), 0);
    ASSERT_EQ(post_receive(qp), 0);
    kernel.commands.clear();
  }

  std::pair<u32, u32> flushed() {
    return {in_kernel(qp).sends_flushed, in_kernel(qp).receives_flushed};
  }

  void expect_all_flushed_from_now_on() {
    EXPECT_EQ(flushed(), std::pair(2U, 1U));
    ASSERT_EQ(post_send(qp), 0);
    EXPECT_EQ(flushed(), std::pair(3U, 1U));
    ASSERT_EQ(post_receive(qp), 0);
    EXPECT_EQ(flushed(), std::pair(3U, 2U));
  }

  void deliver_fatal_event() {
    int pipe_ends[2];
    ASSERT_EQ(pipe(pipe_ends), 0);
    context->async_fd = pipe_ends[0];
    const ib_uverbs_async_event_desc sent{reinterpret_cast<u64>(qp), IBV_EVENT_QP_FATAL};
    ASSERT_EQ(write(pipe_ends[1], &sent, sizeof(sent)), 16);
    close(pipe_ends[1]);
    ibv_async_event event;
    ASSERT_EQ(ibv_get_async_event(context, &event), 0);
    ibv_ack_async_event(&event);
  }

  ibv_qp* qp = nullptr;
};

TEST_F(Flush, AfterAnErrorCompletion) {
  complete_send(qp, 0, hw::CqeStatus::RetryExceeded);
  complete_send(qp, 1, hw::CqeStatus::Flushed);
  ibv_wc wc[2];
  ASSERT_EQ(ibv_poll_cq(cq, 2, wc), 2);
  EXPECT_EQ(wc[0].status, IBV_WC_RETRY_EXC_ERR);
  EXPECT_EQ(wc[1].status, IBV_WC_WR_FLUSH_ERR);
  EXPECT_THAT(kernel.commands, ElementsAre(IB_USER_VERBS_CMD_MODIFY_QP));
  expect_all_flushed_from_now_on();
}

TEST_F(Flush, AfterAFlushCompletion) {
  complete_send(qp, 0, hw::CqeStatus::Flushed);
  drain();
  expect_all_flushed_from_now_on();
}

TEST_F(Flush, AfterAModify) {
  move_to(qp, IBV_QPS_ERR);
  expect_all_flushed_from_now_on();
}

TEST_F(Flush, AfterAQuery) {
  in_kernel(qp).state = IBV_QPS_ERR;
  ibv_qp_attr attributes;
  ibv_qp_init_attr creation;
  ASSERT_EQ(ibv_query_qp(qp, &attributes, IBV_QP_STATE, &creation), 0);
  expect_all_flushed_from_now_on();
}

TEST_F(Flush, AfterAFatalEvent) {
  in_kernel(qp).state = IBV_QPS_ERR;
  deliver_fatal_event();
  expect_all_flushed_from_now_on();
}

TEST_F(Flush, CoversAPostThatRacesWithTheModify) {
  kernel.after_modify = [this] { ASSERT_EQ(post_receive(qp), 0); };
  move_to(qp, IBV_QPS_ERR);
  EXPECT_EQ(flushed(), std::pair(2U, 2U));
}

TEST_F(Flush, AnEventFromBeforeAResetHarmsNothing) {
  deliver_fatal_event();
  EXPECT_EQ(in_kernel(qp).state, IBV_QPS_RTS);
}

TEST_F(Flush, AGeneralErrorLeavesTheQpRunning) {
  complete_send(qp, 0, hw::CqeStatus::General);
  EXPECT_EQ(drain().size(), 1U);
  EXPECT_THAT(kernel.commands, IsEmpty());
}

}  // namespace
}  // namespace hnsx::test
