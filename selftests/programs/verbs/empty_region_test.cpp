// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A region of length 0 has a key, through which no byte can pass.

#include <bit>

#include "support/fixture.hpp"

namespace verbs {
namespace {

class HnsxEmptyRegion : public TwoNodes {
 protected:
  static Handle<ibv_mr> empty_at(const Node& node, void* address) {
    return own(ibv_reg_mr(node.pd(), address, 0, kFullAccess), "empty MR");
  }
};

TEST_F(HnsxEmptyRegion, MayBeAnywhere) {
  for (const uintptr_t address : {uintptr_t{0}, uintptr_t{0x1001}, UINTPTR_MAX})
    EXPECT_EQ(empty_at(local, std::bit_cast<void*>(address))->length, 0U);
}

TEST_F(HnsxEmptyRegion, CarriesEmptyMessages) {
  const Slice here = local.take(0);
  const Slice there = remote.take(0);
  const auto local_mr = empty_at(local, here.data);
  const auto remote_mr = empty_at(remote, there.data);
  const Connection connection = connected();
  Traffic traffic(connection);
  for (const ibv_wr_opcode opcode : kTransfers)
    traffic.transfer(opcode, {here.through(*local_mr)}, {there.through(*remote_mr)});
  EXPECT_TRUE(traffic.succeeds());
}

TEST_F(HnsxEmptyRegion, GivesAPeerNoByte) {
  const Slice byte = remote.take(1);
  const auto mr = empty_at(remote, byte.data);
  for (const ibv_wr_opcode opcode : {IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ})
    EXPECT_TRUE(is_denied(connected(), opcode, byte.through(*mr))) << name_of(opcode);
}

TEST_F(HnsxEmptyRegion, GivesItsOwnerNoByte) {
  const Slice byte = local.take(1);
  const auto mr = empty_at(local, byte.data);
  const Connection connection = connected();
  connection.requester.post(
      {.opcode = IBV_WR_RDMA_WRITE, .local = {byte.through(*mr)}, .remote = remote.take(1)});
  EXPECT_TRUE(connection.requester.sends().yields({.status = IBV_WC_LOC_PROT_ERR}));
}

TEST_F(HnsxEmptyRegion, CanBeRegisteredAgainWithBytes) {
  const Slice memory = remote.take(5000);
  const auto mr = empty_at(remote, nullptr);
  ASSERT_EQ(ibv_rereg_mr(mr.get(), IBV_REREG_MR_CHANGE_TRANSLATION, nullptr, memory.data,
                         memory.length, 0),
            0);
  const Connection connection = connected();
  Traffic traffic(connection);
  traffic.transfer(IBV_WR_RDMA_WRITE, {local.take(memory.length)}, {memory.through(*mr)});
  EXPECT_TRUE(traffic.succeeds());
}

}  // namespace
}  // namespace verbs
