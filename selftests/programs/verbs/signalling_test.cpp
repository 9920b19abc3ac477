// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Which requests complete, and how the rings move on.

#include "support/fixture.hpp"

namespace verbs {
namespace {

using DataPathSignalling = TwoNodes;
using CommonSignalling = TwoNodes;

void post_with_last_signalled(Traffic& traffic, uint32_t count) {
  for (uint32_t i = 1; i <= count; ++i) {
    const ibv_wr_opcode opcode = random_of(kTransfers);
    traffic.transfer(opcode, random_between(1, 64), i == count ? IBV_SEND_SIGNALED : 0);
  }
}

TEST_F(DataPathSignalling, UnsignalledRequestsTakeEffectSilently) {
  const Connection connection = connected();
  Traffic traffic(connection);
  for (int i = 0; i < 4; ++i) post_with_last_signalled(traffic, 10);
  ASSERT_TRUE(traffic.succeeds());
}

TEST_F(CommonSignalling, OneCompletionFreesAllTheSlotsBeforeIt) {
  const Connection connection = connected();
  Traffic traffic(connection);
  for (int lap = 0; lap < 12; ++lap) {
    post_with_last_signalled(traffic, lap % 2 ? kDepth : random_between(1, kDepth));
    ASSERT_TRUE(traffic.succeeds()) << "lap " << lap;
  }
}

TEST_F(CommonSignalling, SignalAllOverridesTheFlag) {
  const Connection connection = connected({.signal_all = true});
  std::vector<Request> chain;
  for (uint64_t id = 0; id < 8; ++id) {
    const Request& request = chain.emplace_back(Request{.id = id,
                                                        .opcode = IBV_WR_RDMA_WRITE,
                                                        .local = {local.take(40)},
                                                        .remote = remote.take(40),
                                                        .flags = 0});
    expect_copy(request.local, {request.remote});
  }
  ASSERT_EQ(post_chain(connection.requester.get(), chain).error, 0);
  for (const Request& request : chain) {
    ASSERT_TRUE(connection.requester.sends().yields({.id = request.id}));
  }
  ASSERT_TRUE(memory_matches_model());
}

TEST_F(CommonSignalling, AnUnsignalledRequestThatFailsCompletes) {
  const Connection connection = connected();
  Slice target = remote.take(8);
  target.rkey = ~target.rkey;
  connection.requester.post({.id = 5,
                             .opcode = IBV_WR_RDMA_WRITE,
                             .local = {local.take(8)},
                             .remote = target,
                             .flags = 0});
  ASSERT_TRUE(connection.requester.sends().yields({.id = 5, .status = IBV_WC_REM_ACCESS_ERR}));
}

}  // namespace
}  // namespace verbs
