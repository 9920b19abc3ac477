// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Resizing a CQ, with completions in it and on their way.
#include "support/fixture.hpp"
#include "support/wait.hpp"

namespace verbs {
namespace {

class HnsxCqResize : public TwoNodes {
 protected:
  void post(uint32_t count) {
    for (; count > 0; --count)
      connection.requester.post({.id = posted_++, .opcode = IBV_WR_RDMA_WRITE});
  }

  void expect_in_order(uint32_t count) {
    for (; count > 0; --count) ASSERT_TRUE(cq.yields({.id = polled_++}));
  }

  const Connection connection = connected({.depth = 512});
  const Cq& cq = connection.requester.sends();

 private:
  uint64_t posted_ = 0;
  uint64_t polled_ = 0;
};

TEST_F(HnsxCqResize, KeepsWhatLiesAcrossTheWrap) {
  ASSERT_EQ(ibv_resize_cq(cq.get(), 64), 0);
  ASSERT_EQ(cq.get()->cqe, 64);
  post(59);
  expect_in_order(59);
  post(10);
  ASSERT_TRUE(eventually([&] { return ibv_resize_cq(cq.get(), 9) == EINVAL; }));

  ASSERT_EQ(ibv_resize_cq(cq.get(), 200), 0);
  EXPECT_GE(cq.get()->cqe, 200);
  EXPECT_EQ(ibv_resize_cq(cq.get(), 5), EINVAL);
  EXPECT_GE(cq.get()->cqe, 200);
  post(190);
  expect_in_order(200);
  EXPECT_TRUE(cq.is_empty());
}

TEST_F(HnsxCqResize, LosesNothingUnderTraffic) {
  for (int round = 0; round < 60; ++round) {
    const uint32_t count = random_between(1, 60);
    post(count);
    ASSERT_EQ(ibv_resize_cq(cq.get(), static_cast<int>(random_between(64, 600))), 0);
    expect_in_order(count);
    ASSERT_TRUE(cq.is_empty());
  }
}

TEST_F(HnsxCqResize, StopsAtTheLimit) {
  const int most = local.limits().max_cqe;
  EXPECT_EQ(ibv_resize_cq(cq.get(), 0), EINVAL);
  EXPECT_EQ(ibv_resize_cq(cq.get(), most + 1), EINVAL);
  post(3);
  expect_in_order(3);
}

}  // namespace
}  // namespace verbs
