// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Transfers within the local device.

#include "support/fixture.hpp"

namespace verbs {
namespace {

using CommonLoopback = TwoNodes;

constexpr std::array kCopies{IBV_WR_SEND, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ};
constexpr uint32_t kLength = 20'000;

void copy(Traffic& traffic, ibv_wr_opcode opcode, const Slice& from, const Slice& to) {
  const bool pulls = opcode == IBV_WR_RDMA_READ;
  traffic.transfer(opcode, {pulls ? to : from}, {pulls ? from : to});
}

TEST_F(CommonLoopback, AQpConnectedToItself) {
  Qp qp(local);
  qp.to_init();
  qp.to_rtr(qp);
  qp.to_rts();
  Traffic traffic(qp, qp);
  for (const uint32_t length : {0, 1, 5000}) traffic.transfer_by_each_opcode(length);
  traffic.atomic(IBV_WR_ATOMIC_FETCH_AND_ADD, local.memory().take_word(), 7);
  ASSERT_TRUE(traffic.succeeds());
}

// Moving upwards through the message reads each byte before overwriting it.
TEST_F(CommonLoopback, OverlappingCopyToALowerAddressIsExact) {
  const Connection connection{Qp(local), Qp(local)};
  Traffic traffic(connection);
  for (const ibv_wr_opcode opcode : kCopies) {
    for (const uint32_t shift : {0, 1, 100, 4097}) {
      const Slice both = local.take(kLength + shift);
      copy(traffic, opcode, both.part(shift, kLength), both.part(0, kLength));
      ASSERT_TRUE(traffic.succeeds()) << name_of(opcode) << " shifted by " << shift;
    }
  }
}

// What the target holds depends on how the message was cut up.
TEST_F(CommonLoopback, OverlappingCopyToAHigherAddressStaysInItsTarget) {
  const Connection connection{Qp(local), Qp(local)};
  Traffic traffic(connection);
  for (const ibv_wr_opcode opcode : kCopies) {
    for (const uint32_t shift : {1, 100, 4097}) {
      SCOPED_TRACE(label(name_of(opcode), "shifted by", shift));
      const Slice both = local.take(kLength + shift);
      const Slice target = both.part(shift, kLength);
      copy(traffic, opcode, both.part(0, kLength), target);
      ASSERT_TRUE(traffic.completes());
      target.part(shift, kLength - shift).accept_contents();
      ASSERT_TRUE(memory_matches_model());
    }
  }
}

}  // namespace
}  // namespace verbs
