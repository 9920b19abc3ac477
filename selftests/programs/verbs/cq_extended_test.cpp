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
  ibv_cq_init_attr_ex tagged = standard();
  tagged.wc_flags |= IBV_WC_EX_WITH_FLOW_TAG;
  EXPECT_EQ(error_of(tagged), EOPNOTSUPP);
}

TEST_F(HnsxExtendedCq, ATimestampLiesBetweenTwoReadingsOfEachClock) {
  ibv_cq_init_attr_ex attributes = standard();
  attributes.wc_flags |=
      IBV_WC_EX_WITH_COMPLETION_TIMESTAMP | IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK;
  const auto stamping = std::make_shared<Cq>(local, attributes);
  auto* const stamps = reinterpret_cast<ibv_cq_ex*>(stamping->get());
  const Connection timed{Qp(local, {.cq = stamping}), Qp(remote)};
  const auto clocks = [&] {
    ibv_values_ex values{IBV_VALUES_MASK_RAW_CLOCK, {}};
    EXPECT_EQ(ibv_query_rt_values_ex(local.context(), &values), 0);
    const std::chrono::nanoseconds wall = std::chrono::system_clock::now().time_since_epoch();
    return std::array<uint64_t, 2>{static_cast<uint64_t>(values.raw_clock.tv_nsec),
                                   static_cast<uint64_t>(wall.count())};
  };

  const auto before = clocks();
  timed.requester.post({.opcode = IBV_WR_RDMA_WRITE});
  std::this_thread::sleep_for(kQuietPeriod);
  ASSERT_EQ(ibv_resize_cq(stamping->get(), 2 * stamps->cqe), 0);
  ibv_poll_cq_attr polling{};
  ASSERT_TRUE(eventually([&] { return ibv_start_poll(stamps, &polling) == 0; }));
  const std::array stamp{ibv_wc_read_completion_ts(stamps),
                         ibv_wc_read_completion_wallclock_ns(stamps)};
  ibv_end_poll(stamps);
  const auto after = clocks();
  for (size_t clock = 0; clock < 2; ++clock) {
    EXPECT_GT(stamp[clock], before[clock]);
    EXPECT_LT(stamp[clock], after[clock]);
  }

  ibv_device_attr_ex device{};
  ASSERT_EQ(ibv_query_device_ex(local.context(), nullptr, &device), 0);
  EXPECT_EQ(device.hca_core_clock, 1'000'000);
  EXPECT_EQ(device.completion_timestamp_mask, UINT64_MAX);
}

TEST_F(HnsxExtendedCq, OneThatIgnoresOverrunDropsTheNewestAndGoesOn) {
  ibv_cq_init_attr_ex attributes = standard();
  attributes.cqe = kDepth;
  attributes.comp_mask = IBV_CQ_INIT_ATTR_MASK_FLAGS;
  attributes.flags = IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN;
  const auto small = std::make_shared<Cq>(remote, attributes);
  const Connection flooded{Qp(local), Qp(remote, {.depth = 4 * kDepth, .cq = small})};
  const auto deliver = [&](uint64_t id) {
    flooded.responder.receive({id});
    flooded.requester.post({});
    ASSERT_TRUE(flooded.requester.sends().yields({}));
  };
  const uint64_t overruns = remote.counters().at("cq_overruns");
  for (uint64_t id = 0; id < kDepth + 5; ++id) deliver(id);
  EXPECT_EQ(remote.counters().at("cq_overruns") - overruns, 5);
  for (uint64_t id = 0; id < kDepth; ++id) ASSERT_TRUE(small->yields({id}));
  deliver(1000);
  EXPECT_TRUE(small->yields({1000}));
  EXPECT_TRUE(remote.raises_nothing());
}

}  // namespace
}  // namespace verbs
