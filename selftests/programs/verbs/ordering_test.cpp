// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The order in which the requests of one QP take effect.

#include "support/fixture.hpp"

namespace verbs {
namespace {

constexpr unsigned kFenced = IBV_SEND_SIGNALED | IBV_SEND_FENCE;
constexpr uint32_t kLength = 3000;

class Ordering : public TwoNodes {
 protected:
  void read_then_forward(Traffic& traffic) {
    const Slice relay = local.take(kLength);
    traffic.transfer(IBV_WR_RDMA_READ, {relay}, {remote.take(kLength)});
    traffic.transfer(IBV_WR_SEND, {relay}, {remote.take(kLength)}, kFenced);
  }

  void read_then_overwrite(Traffic& traffic) {
    const Slice target = remote.take(kLength);
    traffic.transfer(IBV_WR_RDMA_READ, {local.take(kLength)}, {target});
    traffic.transfer(IBV_WR_RDMA_WRITE, {local.take(kLength)}, {target}, kFenced);
  }
};

using DataPathOrdering = Ordering;
using HnsxOrdering = Ordering;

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
  for (int i = 0; i < 4; ++i) {
    read_then_forward(traffic);
    ASSERT_TRUE(traffic.succeeds());
  }
}

TEST_F(DataPathOrdering, FencedWriteSparesWhatAReadIsFetching) {
  const Connection connection = connected();
  Traffic traffic(connection);
  for (int i = 0; i < 4; ++i) {
    read_then_overwrite(traffic);
    ASSERT_TRUE(traffic.succeeds());
  }
}

// When rxe has to send a fenced request again, it waits for the READs behind it, for ever.
TEST_F(HnsxOrdering, AFenceWaitsOnlyForEarlierReads) {
  const Connection connection = connected();
  Traffic traffic(connection);
  for (int i = 0; i < 6; ++i) {
    read_then_forward(traffic);
    read_then_overwrite(traffic);
  }
  ASSERT_TRUE(traffic.succeeds());
}

}  // namespace
}  // namespace verbs
