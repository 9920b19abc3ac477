// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Both doorbell modes. The words are literals, worked out from the hardware's bit layout.
#include <unistd.h>

#include <deque>

#include "fixture.hpp"
#include "memory/slots.hpp"

namespace hnsx::test {
namespace {

class Registers : public ProviderTest {
  void SetUp() override {
    kernel.slots = kernel.records = false;
    open();
  }
};

TEST_F(Registers, SendDoorbellHasQpnIndexAndServiceLevel) {
  ibv_qp* qp = ready_qp();
  ibv_qp_attr path{.ah_attr = {.sl = 5}};
  ASSERT_EQ(ibv_modify_qp(qp, &path, IBV_QP_AV), 0);
  kernel.commands.clear();
  for (int i = 0; i < 3; i++) ASSERT_EQ(post_send(qp), 0);
  EXPECT_EQ(doorbell_register(), 0x0005'0003'0000'0789U);
  EXPECT_THAT(kernel.commands, IsEmpty());
  EXPECT_EQ(in_kernel(qp).driver.slot_page_addr, 0U);
}

TEST_F(Registers, ProducerIndexWrapsAtSixteenBits) {
  ibv_qp* qp = ready_qp();
  for (u32 i = 0; i < 0x10002; i++) {
    ASSERT_EQ(post_send(qp, i), 0);
    complete_send(qp, i % 64);
    ASSERT_EQ(drain(), std::vector<u64>{i});
  }
  ASSERT_EQ(post_send(qp), 0);
  EXPECT_EQ(doorbell_register(), 0x0000'0003'0000'0789U);
  EXPECT_EQ(*pointer_at<u32>(in_kernel(qp).driver.sdb_addr), 3U);
}

TEST_F(Registers, QueuesWithoutARecordRing) {
  ibv_qp* qp = ready_qp();
  ASSERT_EQ(post_receive(qp), 0);
  EXPECT_EQ(doorbell_register(), 0x0000'0001'0100'0789U);

  ASSERT_EQ(post_receive(make_srq(1, 1)), 0);
  EXPECT_EQ(doorbell_register(), 0x0000'0001'0200'0456U);

  complete_receive(qp);
  drain();
  EXPECT_EQ(doorbell_register(), 0x0200'0001'0300'0123U);
}

TEST_F(Registers, ArmHasTheIndexModuloTwiceTheDepth) {
  ibv_qp* qp = ready_qp();
  for (int i = 0; i < 128 + 70; i++) {
    ASSERT_EQ(post_receive(qp), 0);
    complete_receive(qp);
    drain();
  }
  ASSERT_EQ(ibv_req_notify_cq(cq, 0), 0);
  EXPECT_EQ(doorbell_register(), 0x0200'0046'0400'0123U);
  ASSERT_EQ(ibv_req_notify_cq(cq, 1), 0);
  EXPECT_EQ(doorbell_register(), 0x0300'0046'0400'0123U);
}

TEST_F(Registers, ArmSequenceCountsCollectedEvents) {
  int pipe_ends[2];
  ASSERT_EQ(pipe(pipe_ends), 0);
  ibv_comp_channel channel{.context = context, .fd = pipe_ends[0]};
  const ib_uverbs_comp_event_desc event{reinterpret_cast<u64>(cq)};

  for (const u64 expected : std::array<u64, 4>{0x0400'0000'0400'0123, 0x0600'0000'0400'0123,
                                               0x0000'0000'0400'0123, 0x0200'0000'0400'0123}) {
    ASSERT_EQ(write(pipe_ends[1], &event, sizeof(event)), 8);
    ibv_cq* source = nullptr;
    void* cq_context = nullptr;
    ASSERT_EQ(ibv_get_cq_event(&channel, &source, &cq_context), 0);
    ASSERT_EQ(ibv_req_notify_cq(cq, 0), 0);
    EXPECT_EQ(doorbell_register(), expected);
  }
  for (const int fd : pipe_ends) close(fd);
}

TEST_F(Registers, InlineDataStopsAtThePathMtu) {
  ibv_qp* qp = ready_qp({64, 0, 1, 0, 1024});
  ibv_qp_attr path{.path_mtu = IBV_MTU_256};
  ASSERT_EQ(ibv_modify_qp(qp, &path, IBV_QP_PATH_MTU), 0);
  const u8 data[257]{};
  const ibv_send_wr request{.opcode = IBV_WR_SEND, .send_flags = IBV_SEND_INLINE};
  EXPECT_EQ(post(qp, request, {{reinterpret_cast<u64>(data), 256}}), 0);
  EXPECT_EQ(post(qp, request, {{reinterpret_cast<u64>(data), 257}}), EINVAL);
}

using Records = UnopenedTest;

TEST_F(Records, StandInForAllButTheSendAndArmDoorbells) {
  kernel.slots = false;
  open();
  ibv_qp* qp = ready_qp();
  ASSERT_EQ(post_receive(qp), 0);
  ASSERT_EQ(post_receive(qp), 0);
  ASSERT_EQ(post_receive(make_srq(1, 1)), 0);
  complete_receive(qp);
  drain();
  EXPECT_EQ(*pointer_at<u32>(in_kernel(qp).driver.db_addr), 2U);
  EXPECT_EQ(*pointer_at<u32>(kernel.srqs[0].db_addr), 1U);
  EXPECT_EQ(consumer_record(), 1U);
  EXPECT_EQ(doorbell_register(), 0U);
}

class Slots : public ProviderTest {
 protected:
  hnsx_slot_page& page_of(const ibv_qp* qp) {
    return *pointer_at<hnsx_slot_page>(in_kernel(qp).driver.slot_page_addr);
  }
};

TEST_F(Slots, HoldTheRealWordAndAreMarkedDirty) {
  ibv_qp* qp = nullptr;
  for (int i = 0; i <= 504 + 65; i++) qp = ready_qp();
  ASSERT_EQ(in_kernel(qp).driver.slot, 504U + 65);
  EXPECT_EQ(in_kernel(qp).driver.slot_page_addr % 4096, 0U);

  ASSERT_EQ(post_send(qp), 0);
  EXPECT_EQ(page_of(qp).slots[65], 0x0000'0001'0000'09c2U);
  EXPECT_THAT(page_of(qp).dirty, ElementsAre(0, 2, 0, 0, 0, 0, 0, 0));
  EXPECT_EQ(std::to_array(kernel.root->dirty_pages), (std::array<__u64, HNSX_SLOT_PAGES / 64>{2}));
  EXPECT_EQ(doorbell_register(), 0U);
}

TEST(SlotTable, HasASlotForEachQpOfADevice) {
  constexpr u32 kQps = 1 << 20;
  provider::SlotTable table;
  std::deque<provider::Slot> slots;
  while (slots.size() < kQps) slots.emplace_back(table);
  ASSERT_EQ(slots.back().number(), kQps - 1);

  EXPECT_TRUE(slots.back().ring(7));
  EXPECT_EQ(slots.back().page().slots[255], 7U);
  EXPECT_EQ(table.root().dirty_pages[32], u64{1} << 32);
}

TEST_F(Slots, OnlyASleepingEngineCostsASystemCall) {
  ibv_qp* qp = ready_qp();
  kernel.commands.clear();
  kernel.root->awake = 1;
  ASSERT_EQ(post_receive(qp), 0);
  ASSERT_EQ(post_send(qp, 7), 0);
  complete_send(qp, 0);
  EXPECT_THAT(drain(), ElementsAre(7));
  EXPECT_THAT(kernel.commands, IsEmpty());

  kernel.root->awake = 0;
  ASSERT_EQ(post_receive(qp), 0);
  ASSERT_EQ(post_send(qp), 0);
  EXPECT_THAT(kernel.commands, ElementsAre(FakeKernel::kWake));
}

TEST_F(Slots, ArmingIsACommand) {
  kernel.commands.clear();
  ASSERT_EQ(ibv_req_notify_cq(cq, 0), 0);
  EXPECT_THAT(kernel.commands, ElementsAre(IB_USER_VERBS_CMD_REQ_NOTIFY_CQ));
  EXPECT_EQ(doorbell_register(), 0U);
}

TEST_F(Slots, ResetZeroesTheSlotTheRecordsAndTheOwnerBits) {
  ibv_qp* qp = ready_qp();
  ASSERT_EQ(post_send(qp), 0);
  ASSERT_EQ(post_receive(qp), 0);
  move_to(qp, IBV_QPS_RESET);
  EXPECT_EQ(page_of(qp).slots[0], 0U);
  EXPECT_EQ(*pointer_at<u32>(in_kernel(qp).driver.sdb_addr), 0U);
  EXPECT_EQ(*pointer_at<u32>(in_kernel(qp).driver.db_addr), 0U);
  EXPECT_EQ(send_wqe(qp, 0)[0], 0U);

  move_to(qp, IBV_QPS_RTS);
  ASSERT_EQ(post_send(qp), 0);
  EXPECT_EQ(page_of(qp).slots[0], 0x0000'0001'0000'0789U);
}

TEST_F(Slots, AreUsedAgainZeroed) {
  ibv_qp* first = ready_qp();
  ready_qp();
  ASSERT_EQ(post_send(first), 0);
  destroy(first);
  kernel.errors[IB_USER_VERBS_CMD_CREATE_QP] = ENOMEM;
  ASSERT_EQ(make_qp({.cap = kSmall, .qp_type = IBV_QPT_RC}), nullptr);
  kernel.errors.clear();

  const ibv_qp* next = ready_qp();
  EXPECT_EQ(in_kernel(next).driver.slot, 0U);
  EXPECT_EQ(page_of(next).slots[0], 0U);
}

}  // namespace
}  // namespace hnsx::test
