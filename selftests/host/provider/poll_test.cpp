// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Completions: their fields, what they free, and how they leave a CQ when their QP goes.
#include <numeric>

#include "fixture.hpp"

namespace hnsx::test {
namespace {

using Poll = ProviderTest;

TEST_F(Poll, AReceiveFromLiteralWords) {
  ibv_qp* qp = ready_qp(kSmall, IBV_QPT_UD);
  ASSERT_EQ(post_receive(qp, 41), 0);
  ASSERT_EQ(post_receive(qp, 42), 0);
  produce(cq, {{0x42, 0x01020304, 0, 0x789, 140, 0, 0x10000, 0x45123456}});
  produce(cq, {{0x43, 0x4200, 0, 0x789}});

  ibv_wc wc[3];
  ASSERT_EQ(ibv_poll_cq(cq, 3, wc), 2);
  EXPECT_EQ(wc[0].wr_id, 41U);
  EXPECT_EQ(wc[0].status, IBV_WC_SUCCESS);
  EXPECT_EQ(wc[0].opcode, IBV_WC_RECV);
  EXPECT_EQ(wc[0].wc_flags, unsigned{IBV_WC_GRH | IBV_WC_WITH_IMM});
  EXPECT_EQ(be32toh(wc[0].imm_data), 0x01020304U);
  EXPECT_EQ(wc[0].byte_len, 140U);
  EXPECT_EQ(wc[0].qp_num, 0x789U);
  EXPECT_EQ(wc[0].src_qp, 0x123456U);
  EXPECT_EQ(wc[0].sl, 2) << "which stands for IPv4";
  EXPECT_EQ(wc[1].wc_flags, unsigned{IBV_WC_WITH_INV});
  EXPECT_EQ(wc[1].invalidated_rkey, 0x4200U);
}

TEST_F(Poll, ASendRetiresTheUnsignalledOnesBeforeIt) {
  ibv_qp* qp = ready_qp();
  for (u64 id = 0; id < 64; id++) ASSERT_EQ(post_send(qp, id), 0);
  complete_send(qp, 9);
  EXPECT_THAT(drain(), ElementsAre(9));
  for (u64 id = 64; id < 74; id++) ASSERT_EQ(post_send(qp, id), 0);
  EXPECT_EQ(post_send(qp), ENOMEM);

  complete_send(qp, 9);
  EXPECT_THAT(drain(), ElementsAre(73));
  for (int i = 0; i < 64; i++) ASSERT_EQ(post_send(qp), 0);
}

TEST_F(Poll, ACqeOfNoQpIsReportedOnceAndAlone) {
  ibv_qp* qp = ready_qp();
  ASSERT_EQ(post_send(qp), 0);
  complete_send(qp, 0);
  produce(cq, {{0, 0, 0, 0x999}});
  ibv_wc wc[2];
  EXPECT_EQ(ibv_poll_cq(cq, 2, wc), 1);
  EXPECT_EQ(ibv_poll_cq(cq, 2, wc), -EIO);
  EXPECT_EQ(ibv_poll_cq(cq, 2, wc), 0);
}

using Compaction = ProviderTest;

TEST_F(Compaction, KeepsTheOthersInOrderWhereverAFullRingStarts) {
  ibv_qp* kept = ready_qp();
  ibv_qp* reset = ready_qp();
  for (u32 round = 1; round <= 128; round++) {
    std::vector<u64> expected;
    for (u64 id = 0; id < 64; id++) {
      ibv_qp* qp = (id + round) % 3 == 0 ? reset : kept;
      ASSERT_EQ(post_receive(qp, id), 0);
      complete_receive(qp);
      if (qp == kept) expected.push_back(id);
    }
    move_to(reset, IBV_QPS_RESET);
    ASSERT_EQ(consumer_record(), kernel.cqs[0].produced - expected.size());
    ASSERT_EQ(drain(), expected) << "round " << round;

    // One more, so that the next round starts one entry further on.
    move_to(reset, IBV_QPS_RTS);
    ASSERT_EQ(post_receive(reset, 99), 0);
    complete_receive(reset);
    ASSERT_THAT(drain(), ElementsAre(99));
  }
}

TEST_F(Compaction, DestroyClearsBothCqs) {
  ibv_cq* sends = make_cq(1);
  ibv_qp* qp = make_qp({.send_cq = sends, .cap = kSmall, .qp_type = IBV_QPT_RC});
  move_to(qp, IBV_QPS_RTS);
  ASSERT_EQ(post_send(qp), 0);
  ASSERT_EQ(post_receive(qp), 0);
  complete_send(qp, 0);
  complete_receive(qp);
  destroy(qp);
  EXPECT_THAT(drain(sends), IsEmpty());
  EXPECT_THAT(drain(), IsEmpty());
}

TEST_F(Compaction, ARefusedDestroyDiscardsNothing) {
  ibv_qp* qp = ready_qp();
  ASSERT_EQ(post_send(qp, 7), 0);
  complete_send(qp, 0);
  kernel.errors[IB_USER_VERBS_CMD_DESTROY_QP] = EBUSY;
  ASSERT_EQ(ibv_destroy_qp(qp), EBUSY);
  EXPECT_THAT(drain(), ElementsAre(7));
}

class SrqSlots : public ProviderTest {
 protected:
  void SetUp() override {
    open();
    srq = make_srq(64, 1);
    qp = ready_qp(kSmall, IBV_QPT_RC, srq);
    for (u32 id = 0; id < 64; id++) ASSERT_EQ(post_receive(srq, 100 + id, {{id, 1, 0}}), 0);
  }

  u32 index_entry(u32 position) const { return pointer_at<u32>(kernel.srqs[0].que_addr)[position]; }

  ibv_srq* srq = nullptr;
  ibv_qp* qp = nullptr;
};

TEST_F(SrqSlots, ComeBackInAnyOrder) {
  EXPECT_EQ(index_entry(63), 63U);
  EXPECT_EQ(post_receive(srq), ENOMEM);
  complete_receive(qp, 40);
  complete_receive(qp, 7);
  EXPECT_THAT(drain(), ElementsAre(140, 107));

  EXPECT_EQ(post_receive(srq, 0, {{}, {}}), EINVAL);
  ASSERT_EQ(post_receive(srq, 200, {{0x1234, 5, 0x600}}), 0);
  ASSERT_EQ(post_receive(srq, 201), 0);
  EXPECT_EQ(post_receive(srq), ENOMEM);
  EXPECT_EQ(index_entry(0), 7U);
  EXPECT_EQ(index_entry(1), 40U);
  EXPECT_EQ(*pointer_at<u32>(kernel.srqs[0].db_addr), 66U);
  EXPECT_THAT(pointer_at<hw::Sge>(kernel.srqs[0].buf_addr)[7].words,
              ElementsAre(5, 0x600, 0x1234, 0));

  complete_receive(qp, 40);
  complete_receive(qp, 8);
  complete_receive(qp, 7);
  EXPECT_THAT(drain(), ElementsAre(201, 108, 200));
}

TEST_F(SrqSlots, OfADestroyedQpsCompletionsAreFreed) {
  ASSERT_EQ(post_send(qp), 0);
  complete_send(qp, 0);
  complete_receive(qp, 3);
  destroy(qp);
  EXPECT_EQ(post_receive(srq), 0);
  EXPECT_EQ(index_entry(0), 3U);
  EXPECT_EQ(post_receive(srq), ENOMEM);
}

TEST_F(SrqSlots, TheQpTakesNoReceivesOfItsOwn) {
  EXPECT_EQ(in_kernel(qp).max_recv_wr, 0U);
  EXPECT_EQ(post_receive(qp), EINVAL);
}

}  // namespace
}  // namespace hnsx::test
