// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The ibv_wr_* way of posting.

#include "support/fixture.hpp"

namespace verbs {
namespace {

class HnsxBatch : public TwoNodes {
 protected:
  void next(uint64_t id) {
    qp->wr_id = id;
    qp->wr_flags = IBV_SEND_SIGNALED;
  }

  void set_sge(const Slice& slice) {
    ibv_wr_set_sge(qp, slice.lkey, slice.address(), slice.length);
  }

  void add_write(uint64_t id, const Slice& source, const Slice& target) {
    next(id);
    ibv_wr_rdma_write(qp, target.rkey, target.address());
    set_sge(source);
  }

  const Connection connection = connected({.sges = 4, .inline_bytes = 64, .batches = true});
  ibv_qp_ex* const qp = ibv_qp_to_qp_ex(connection.requester.get());
};

TEST_F(HnsxBatch, OneBatchHoldsEveryKindOfRequest) {
  const Slices pieces = local.memory().take_each({5, 300, 7, 2000});
  const Slices small = local.memory().take_each({20, 44});
  const Slices here = local.memory().take_each({100, 8, 8});
  const Slices there = remote.memory().take_each({2312, 64, 100});
  const Slice word = remote.memory().take_word();
  word.store(40);
  connection.responder.receive({1, {there[0]}});
  connection.responder.receive({2, {}});

  ibv_wr_start(qp);
  next(1);
  ibv_wr_send_imm(qp, htobe32(0x1234));
  ibv_wr_set_sge_list(qp, pieces.size(), to_sges(pieces).data());
  expect_copy(pieces, {there[0]});

  next(2);
  ibv_wr_rdma_write_imm(qp, there[1].rkey, there[1].address(), htobe32(0x5678));
  const ibv_data_buf buffers[]{{small[0].data, small[0].length}, {small[1].data, small[1].length}};
  ibv_wr_set_inline_data_list(qp, 2, buffers);
  expect_copy(small, {there[1]});
  for (const Slice& slice : small) slice.scramble();

  next(3);
  ibv_wr_rdma_read(qp, there[2].rkey, there[2].address());
  set_sge(here[0]);
  expect_copy({there[2]}, {here[0]});

  next(4);
  ibv_wr_atomic_fetch_add(qp, word.rkey, word.address(), 2);
  set_sge(here[1]);
  here[1].expect_word(40);

  next(5);
  ibv_wr_atomic_cmp_swp(qp, word.rkey, word.address(), 42, 7);
  set_sge(here[2]);
  here[2].expect_word(42);
  word.expect_word(7);
  ASSERT_EQ(ibv_wr_complete(qp), 0);

  for (uint64_t id = 1; id <= 5; ++id) ASSERT_TRUE(connection.requester.sends().yields({.id = id}));
  ASSERT_TRUE(connection.responder.receives().yields({.id = 1, .immediate = 0x1234}));
  ASSERT_TRUE(connection.responder.receives().yields({.id = 2, .immediate = 0x5678}));
}

TEST_F(HnsxBatch, AnAbortedOrRefusedBatchPostsNothing) {
  const Slice source = local.take(65);
  const Slice target = remote.take(65);
  const auto begin = [&] {
    ibv_wr_start(qp);
    add_write(1, source, target);
  };

  begin();
  ibv_wr_abort(qp);

  begin();
  ibv_wr_send(qp);
  ibv_wr_set_inline_data(qp, source.data, 65);
  EXPECT_EQ(ibv_wr_complete(qp), EINVAL);

  begin();
  ibv_wr_rdma_read(qp, target.rkey, target.address());
  ibv_wr_set_inline_data(qp, source.data, 8);
  EXPECT_EQ(ibv_wr_complete(qp), EINVAL);

  begin();
  ibv_wr_atomic_fetch_add(qp, target.rkey, target.address(), 1);
  set_sge(source.part(0, 16));
  EXPECT_EQ(ibv_wr_complete(qp), EINVAL);

  begin();
  for (uint32_t id = 0; id < kDepth; ++id) add_write(id, source, target);
  EXPECT_EQ(ibv_wr_complete(qp), ENOMEM);

  ASSERT_TRUE(works(connection));
}

TEST_F(HnsxBatch, ADatagramTakesItsAddressAfterItsData) {
  const QpShape shape{.type = IBV_QPT_UD, .inline_bytes = 64, .batches = true};
  const Qp sender(local, shape);
  const Qp receiver(remote, shape);
  sender.open_for_datagrams();
  receiver.open_for_datagrams();
  ibv_ah_attr route = local.route_to(remote);
  const auto ah = own(ibv_create_ah(local.pd(), &route), "AH");
  const Slice source = local.take(50);
  const Slice whole = remote.take(sizeof(ibv_grh) + 50);
  receiver.receive({1, {whole}});

  ibv_qp_ex* datagrams = ibv_qp_to_qp_ex(sender.get());
  ibv_wr_start(datagrams);
  ibv_wr_send(datagrams);
  ibv_wr_set_inline_data(datagrams, source.data, source.length);
  ibv_wr_set_ud_addr(datagrams, ah.get(), receiver.number(), kQkey);
  ASSERT_EQ(ibv_wr_complete(datagrams), 0);

  ASSERT_TRUE(receiver.receives().yields({.id = 1, .length = whole.length}));
  whole.part(0, sizeof(ibv_grh)).accept_contents();
  expect_copy({source}, {whole.part(sizeof(ibv_grh), 50)});
}

}  // namespace
}  // namespace verbs
