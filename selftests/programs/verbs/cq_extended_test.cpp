// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Polling with ibv_start_poll.
#include <algorithm>
#include <atomic>
#include <thread>

#include "support/fixture.hpp"
#include "support/wait.hpp"

namespace verbs {
namespace {

class HnsxExtendedCq : public TwoNodes {
 protected:
  static ibv_cq_init_attr_ex standard() {
    ibv_cq_init_attr_ex attributes{};
    attributes.cqe = 4 * kDepth;
    attributes.wc_flags = IBV_WC_STANDARD_FLAGS;
    return attributes;
  }

  int start() const {
    ibv_poll_cq_attr attributes{};
    return ibv_start_poll(cq, &attributes);
  }

  const std::shared_ptr<Cq> shared = std::make_shared<Cq>(remote, standard());
  ibv_cq_ex* const cq = reinterpret_cast<ibv_cq_ex*>(shared->get());
  const Connection connection{Qp(local), Qp(remote, {.cq = shared})};
};

TEST_F(HnsxExtendedCq, OneCompletionIsSeenOnceWithAllItsFields) {
  const Slice source = local.take(300);
  const Slice buffer = remote.take(400);
  expect_copy({source}, {buffer});
  connection.responder.receive({42, {buffer}});
  connection.requester.post({.opcode = IBV_WR_SEND_WITH_IMM, .local = {source}, .immediate = 7});

  ASSERT_TRUE(eventually([&] { return start() == 0; }));
  EXPECT_EQ(cq->wr_id, 42);
  EXPECT_EQ(cq->status, IBV_WC_SUCCESS);
  EXPECT_EQ(ibv_wc_read_opcode(cq), IBV_WC_RECV);
  EXPECT_EQ(ibv_wc_read_byte_len(cq), 300);
  EXPECT_EQ(ibv_wc_read_wc_flags(cq), IBV_WC_WITH_IMM);
  EXPECT_EQ(be32toh(ibv_wc_read_imm_data(cq)), 7);
  EXPECT_EQ(ibv_wc_read_qp_num(cq), connection.responder.number());
  EXPECT_EQ(ibv_wc_read_src_qp(cq), connection.requester.number());
  EXPECT_EQ(ibv_next_poll(cq), ENOENT);
  ibv_end_poll(cq);
  EXPECT_EQ(start(), ENOENT);
}

TEST_F(HnsxExtendedCq, TwoThreadsShareTheCompletions) {
  constexpr uint32_t kMessages = 1000;
  std::vector<std::atomic<int>> seen(kMessages);
  std::atomic<uint32_t> total = 0;
  const auto drain = [&] {
    if (start() != 0) return total == kMessages;
    do {
      ++seen.at(cq->wr_id);
      ++total;
    } while (ibv_next_poll(cq) == 0);
    ibv_end_poll(cq);
    return false;
  };
  {
    const auto poller = [&] { EXPECT_TRUE(eventually(drain, 6 * kDeadline)); };
    const std::jthread one(poller), other(poller);
    for (uint32_t id = 0; id < kMessages; ++id) {
      ASSERT_TRUE(eventually([&] { return id - total < kDepth; }));
      connection.responder.receive({id});
      connection.requester.post({});
      ASSERT_TRUE(connection.requester.sends().yields({}));
    }
  }
  EXPECT_EQ(std::count(seen.begin(), seen.end(), 1), kMessages);
}

TEST_F(HnsxExtendedCq, APollThatNeverEndsDoesNotFillTheQueue) {
  const Request write{.opcode = IBV_WR_RDMA_WRITE};
  connection.responder.post(write);
  ASSERT_TRUE(eventually([&] { return start() == 0; }));
  bool flowing = true;
  for (int count = 0; flowing && count <= 2 * cq->cqe; ++count) {
    connection.responder.post(write);
    flowing = eventually([&] { return ibv_next_poll(cq) == 0; }) && cq->status == IBV_WC_SUCCESS;
  }
  ibv_end_poll(cq);
  EXPECT_TRUE(flowing);
}

TEST_F(HnsxExtendedCq, WhatTheDeviceLacksIsRefused) {
  const auto error_of = [&](ibv_cq_init_attr_ex attributes) {
    return creation_error(ibv_cq_ex_to_cq(ibv_create_cq_ex(local.context(), &attributes)));
  };
  ibv_cq_init_attr_ex stamped = standard();
  stamped.wc_flags |= IBV_WC_EX_WITH_COMPLETION_TIMESTAMP;
  EXPECT_EQ(error_of(stamped), EOPNOTSUPP);

  ibv_cq_init_attr_ex endless = standard();
  endless.comp_mask = IBV_CQ_INIT_ATTR_MASK_FLAGS;
  endless.flags = IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN;
  EXPECT_EQ(error_of(endless), EOPNOTSUPP);
}

}  // namespace
}  // namespace verbs
