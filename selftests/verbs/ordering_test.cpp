// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The order in which the requests of one QP take effect.

#include "support/fixture.hpp"

namespace verbs {
namespace {

using DataPathOrdering = TwoNodes;

constexpr unsigned kFenced = IBV_SEND_SIGNALED | IBV_SEND_FENCE;
constexpr uint32_t kLength = 3000;

TEST_F(DataPathOrdering, MoreReadsThanMayBeOutstanding) {
  for (const uint8_t reads : {1, 16}) {
    SCOPED_TRACE(label(+reads, "outstanding"));
    const Connection connection = connected({}, {.reads = reads});
    Traffic traffic(connection);
    for (int i = 0; i < 8 + 3 * reads; ++i) {
      traffic.transfer(IBV_WR_RDMA_READ, random_between(1, 2100));
    }
    ASSERT_TRUE(traffic.succeeds());
  }
}

TEST_F(DataPathOrdering, ReadSeesTheWritesBeforeIt) {
  const Connection connection = connected();
  Traffic traffic(connection);
  for (int i = 0; i < 4; ++i) {
    const Slice target = remote.take(kLength);
    traffic.transfer(IBV_WR_RDMA_WRITE, {local.take(kLength)}, {target});
    traffic.transfer(IBV_WR_RDMA_WRITE, {local.take(100)}, {target.part(kLength - 100, 100)});
    traffic.transfer(IBV_WR_RDMA_READ, {local.take(kLength)}, {target});
  }
  ASSERT_TRUE(traffic.succeeds());
}

TEST_F(DataPathOrdering, FencedSendCarriesWhatAReadFetched) {
  const Connection connection = connected();
  Traffic traffic(connection);
  for (int i = 0; i < 6; ++i) {
    const Slice relay = local.take(kLength);
    traffic.transfer(IBV_WR_RDMA_READ, {relay}, {remote.take(kLength)});
    traffic.transfer(IBV_WR_SEND, {relay}, {remote.take(kLength)}, kFenced);
  }
  ASSERT_TRUE(traffic.succeeds());
}

TEST_F(DataPathOrdering, FencedWriteSparesWhatAReadIsFetching) {
  const Connection connection = connected();
  Traffic traffic(connection);
  const Slice target = remote.take(kLength);
  for (int i = 0; i < 6; ++i) {
    traffic.transfer(IBV_WR_RDMA_READ, {local.take(kLength)}, {target});
    traffic.transfer(IBV_WR_RDMA_WRITE, {local.take(kLength)}, {target}, kFenced);
  }
  ASSERT_TRUE(traffic.succeeds());
}

}  // namespace
}  // namespace verbs
