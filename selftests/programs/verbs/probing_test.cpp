// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Finding a limit as libfabric does: by asking for too much.

#include "support/fixture.hpp"

namespace verbs {
namespace {

using HnsxProbing = TwoNodes;

TEST_F(HnsxProbing, TheInlineLimitCanBeFoundByBisectionAndUsed) {
  const Cq cq(local, kDepth);
  uint32_t granted = 0;
  for (uint32_t step = 1 << 20; step > 0; step /= 2) {
    ibv_qp_init_attr attributes{
        nullptr, cq.get(), cq.get(), nullptr, {1, 1, 1, 1, granted + step}, IBV_QPT_RC, 0};
    const int error = creation_error(ibv_create_qp(local.pd(), &attributes));
    ASSERT_EQ(error == 0 ? EINVAL : error, EINVAL);
    if (error == 0) granted += step;
  }
  ASSERT_EQ(granted, 1024U);
  const Connection connection = connected({.inline_bytes = granted});
  Traffic traffic(connection);
  traffic.transfer(IBV_WR_SEND, granted, IBV_SEND_SIGNALED | IBV_SEND_INLINE);
  ASSERT_TRUE(traffic.succeeds());
}

}  // namespace
}  // namespace verbs
