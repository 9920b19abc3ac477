// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Inline data. Traffic overwrites each source right after posting it.

#include "support/fixture.hpp"

namespace verbs {
namespace {

constexpr unsigned kInline = IBV_SEND_SIGNALED | IBV_SEND_INLINE;

class Inline : public TwoNodes {
 protected:
  void push_every_size(uint32_t limit, uint32_t messages) {
    constexpr uint32_t kSges = 3;
    const Connection connection = connected({.sges = kSges, .inline_bytes = limit});
    Traffic traffic(connection);
    for (uint32_t i = 0; i < messages; ++i) {
      const uint32_t length = i % (limit + 1);
      const Slices source = local.memory().take_each(random_split(length, 1 + i % kSges));
      const Slice target = remote.take(length);
      traffic.transfer(random_of(kPushes), source, {target}, kInline);
      if (i % kDepth == kDepth - 1 || i == messages - 1) {
        ASSERT_TRUE(traffic.succeeds()) << "limit " << limit << ", up to message " << i;
      }
    }
  }
};

using DataPathInline = Inline;
using CommonInline = Inline;
using HnsxInline = Inline;

TEST_F(DataPathInline, SpansPacketsAndMixesWithGatherLists) {
  const Connection connection = connected({.sges = 3, .inline_bytes = 400}, {.mtu = IBV_MTU_256});
  Traffic traffic(connection);
  for (const ibv_wr_opcode opcode : kPushes) {
    for (const uint32_t length : {1, 32, 33, 257, 400}) traffic.transfer(opcode, length, kInline);
    for (const unsigned flags : {kInline, unsigned{IBV_SEND_SIGNALED}}) {
      const Slices source = local.memory().take_each({100, 7, 1});
      traffic.transfer(opcode, source, {remote.take(108)}, flags);
    }
  }
  ASSERT_TRUE(traffic.succeeds());
}

TEST_F(CommonInline, EverySizeUpToSmallLimits) {
  for (const uint32_t limit : {32, 33, 200}) push_every_size(limit, 4 * kDepth);
}

TEST_F(HnsxInline, EverySizeUpToTheLargestLimit) { push_every_size(1024, 1025); }

TEST_F(HnsxInline, AFullQueueOfTheLargestMessagesSurvivesWaiting) {
  const Connection connection = connected({.inline_bytes = 1024});
  const uint32_t depth = connection.requester.granted().max_send_wr;
  Slices targets;
  for (uint32_t id = 0; id < depth; ++id) {
    const Slice source = local.take(1024);
    expect_copy({source}, {targets.emplace_back(remote.take(source.length))});
    connection.requester.post({.id = id, .local = {source}, .flags = kInline});
    source.scramble();
  }
  for (uint32_t id = 0; id < depth; ++id) connection.responder.receive({id, {targets[id]}});
  for (uint32_t id = 0; id < depth; ++id) {
    ASSERT_TRUE(connection.requester.sends().yields({.id = id}));
    ASSERT_TRUE(connection.responder.receives().yields({.id = id, .length = 1024}));
  }
  ASSERT_TRUE(memory_matches_model());
}

}  // namespace
}  // namespace verbs
