// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Requests with several SGEs.

#include "support/fixture.hpp"

namespace verbs {
namespace {

class ScatterGather : public TwoNodes {
 protected:
  // Only a SEND can scatter at the far end.
  void transfer(Traffic& traffic, ibv_wr_opcode opcode, const std::vector<uint32_t>& here,
                const std::vector<uint32_t>& there) {
    const Slices slices = local.memory().take_each(here);
    const bool is_send = traits_of(opcode).remote_access == 0;
    traffic.transfer(
        opcode, slices,
        remote.memory().take_each(is_send ? there : std::vector{total_length(slices)}));
  }

  void transfer_randomly(Traffic& traffic, ibv_wr_opcode opcode, uint32_t sges) {
    const uint32_t length = random_between(1, 3000);
    const std::vector<uint32_t> here = random_split(length, sges);
    transfer(traffic, opcode, here, random_split(length, sges));
  }
};

using DataPathScatterGather = ScatterGather;
using CommonScatterGather = ScatterGather;

TEST_F(DataPathScatterGather, UnequalAndEmptySges) {
  const Connection connection = connected({.sges = 6}, {.mtu = IBV_MTU_256});
  Traffic traffic(connection);
  for (const ibv_wr_opcode opcode : kTransfers) {
    transfer(traffic, opcode, {100, 7, 1}, {1, 7, 100});
    transfer(traffic, opcode, {0, 300, 0, 0, 213, 0}, {0, 0, 256, 0, 257, 0});
    transfer(traffic, opcode, {256, 256, 1}, {255, 1, 1, 600, 9});
  }
  ASSERT_TRUE(traffic.succeeds());
}

TEST_F(DataPathScatterGather, EachSgeHasItsOwnKey) {
  const Connection connection = connected({.sges = 4});
  Traffic traffic(connection);
  std::vector<Handle<ibv_mr>> mrs;
  const auto separately_registered = [&](Node& node) {
    Slices slices = node.memory().take_each({700, 1, 900, 33});
    for (Slice& slice : slices) {
      slice = slice.through(*mrs.emplace_back(slice.register_in(node.pd(), kFullAccess)));
    }
    return slices;
  };
  const Slices source = separately_registered(local);
  traffic.transfer(IBV_WR_SEND, source, separately_registered(remote));
  traffic.transfer(IBV_WR_RDMA_READ, separately_registered(local),
                   {remote.take(total_length(source))});
  ASSERT_TRUE(traffic.succeeds());
}

TEST_F(CommonScatterGather, EverySgeCountOverManyLaps) {
  for (const uint32_t limit : {2, 3, 32}) {
    const Connection connection = connected({.sges = limit});
    Traffic traffic(connection);
    for (uint32_t lap = 0; lap < 4; ++lap) {
      SCOPED_TRACE(label("up to", limit, "SGEs, lap", lap));
      for (uint32_t i = 0; i < kDepth - 1; ++i) {
        // Full lists first, which need all the room that the QP has for SGEs.
        transfer_randomly(traffic, random_of(kTransfers), lap == 0 ? limit : 1 + i % limit);
      }
      ASSERT_TRUE(traffic.succeeds());
    }
  }
}

}  // namespace
}  // namespace verbs
