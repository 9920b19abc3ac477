// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The sizes that queues get, and the memory behind them.
#include <sys/mman.h>
#include <unistd.h>

#include <fstream>

#include "fixture.hpp"
#include "hw/qp_layout.hpp"
#include "memory/pool.hpp"

namespace hnsx::test {
namespace {

using Create = ProviderTest;

TEST_F(Create, GrantsAtLeastTheRequestAndTheDriverFindsTheSameLayout) {
  for (const auto& [type, service] :
       {std::pair{IBV_QPT_RC, hw::Service::Rc}, {IBV_QPT_UD, hw::Service::Ud}}) {
    for (u32 sges = 0; sges <= 32; sges++) {
      for (const u32 bytes : {0, 8, 9, 32, 33, 64, 65, 220, 1023, 1024}) {
        ibv_qp_init_attr attributes{
            .send_cq = cq, .recv_cq = cq, .cap = {65, 1, sges, sges, bytes}, .qp_type = type};
        ibv_qp* qp = ibv_create_qp(pd, &attributes);
        ASSERT_NE(qp, nullptr);
        EXPECT_EQ(attributes.cap.max_send_wr, 128U);
        EXPECT_EQ(attributes.cap.max_recv_wr, 64U);
        EXPECT_GE(attributes.cap.max_send_sge, sges);
        EXPECT_GE(attributes.cap.max_recv_sge, sges);
        EXPECT_GE(attributes.cap.max_inline_data, bytes);

        const FakeKernel::Qp& told = in_kernel(qp);
        EXPECT_EQ(told.driver.log_sq_bb_count, 7);
        EXPECT_EQ(told.driver.log_sq_stride, 6);
        EXPECT_EQ(told.driver.buf_addr % getpagesize(), 0U);
        EXPECT_EQ(hw::extended_sges_for(service, told.max_send_sge, told.max_inline_data),
                  hw::extended_sges_for(service, sges, bytes));
        ASSERT_EQ(ibv_destroy_qp(qp), 0);
      }
    }
  }
}

TEST_F(Create, OnePastEachLimitIsInvalid) {
  const auto errno_of = [](const void* made) { return made ? 0 : errno; };
  EXPECT_EQ(errno_of(make_qp({.cap = {32768, 32768, 32, 32, 1024}, .qp_type = IBV_QPT_RC})), 0);
  for (const ibv_qp_cap cap :
       {ibv_qp_cap{32769}, {0, 32769}, {0, 0, 33}, {0, 1, 0, 33}, {0, 0, 0, 0, 1025}, {~0U}})
    EXPECT_EQ(errno_of(make_qp({.cap = cap, .qp_type = IBV_QPT_RC})), EINVAL);

  EXPECT_EQ(errno_of(make_cq(1 << 20)), 0);
  for (const int entries : {-1, 0, (1 << 20) + 1}) EXPECT_EQ(errno_of(make_cq(entries)), EINVAL);

  EXPECT_EQ(errno_of(make_srq(32768, 32)), 0);
  EXPECT_EQ(errno_of(make_srq(32769, 1)), EINVAL);
  EXPECT_EQ(errno_of(make_srq(1, 33)), EINVAL);
}

TEST_F(Create, OtherKindsOfQpAreNotSupported) {
  EXPECT_EQ(make_qp({.cap = kSmall, .qp_type = IBV_QPT_RAW_PACKET}), nullptr);
  EXPECT_EQ(errno, EOPNOTSUPP);

  errno = 0;
  ibv_qp_init_attr_ex attributes{.send_cq = cq,
                                 .recv_cq = cq,
                                 .cap = kSmall,
                                 .qp_type = IBV_QPT_RC,
                                 .comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
                                 .pd = pd,
                                 .send_ops_flags = IBV_QP_EX_WITH_TSO};
  EXPECT_EQ(ibv_create_qp_ex(context, &attributes), nullptr);
  EXPECT_EQ(errno, EOPNOTSUPP);

  attributes.comp_mask = IBV_QP_INIT_ATTR_PD;
  ibv_qp* qp = ibv_create_qp_ex(context, &attributes);
  ASSERT_NE(qp, nullptr);
  EXPECT_EQ(ibv_qp_to_qp_ex(qp), nullptr);
  EXPECT_EQ(ibv_destroy_qp(qp), 0);
}

TEST_F(Create, ThePlainDeviceQueryWritesOnlyThePlainStructure) {
  const auto attributes = std::make_unique<ibv_device_attr>();
  ASSERT_EQ(ibv_query_device(context, attributes.get()), 0);
  EXPECT_STREQ(attributes->fw_ver, "1.2.3");
  EXPECT_EQ(attributes->max_sge, 32);
}

using provider::Block;
using provider::Pool;

size_t count_mappings() {
  std::ifstream maps("/proc/self/maps");
  return std::count(std::istreambuf_iterator(maps), {}, '\n');
}

TEST(Pool, ScatteredBlocksTakeFewMappings) {
  Pool pool;
  const size_t before = count_mappings();
  std::vector<std::unique_ptr<Block>> blocks(100'000);
  for (auto& block : blocks) block = std::make_unique<Block>(pool, 24 << 10);
  for (size_t i = 0; i < blocks.size(); i += 2) blocks[i].reset();
  EXPECT_LT(count_mappings() - before, 2000U);
}

TEST(Pool, AFreedBlockGivesItsPagesBackAndReturnsZeroed) {
  Pool pool;
  u8* address = nullptr;
  {
    const Block block(pool, provider::system_page_size());
    address = block.data();
    block.word(3) = 1;
  }
  unsigned char resident = 1;
  ASSERT_EQ(mincore(address, 1, &resident), 0);
  EXPECT_EQ(resident & 1, 0);

  const Block again(pool, provider::system_page_size());
  EXPECT_EQ(again.data(), address);
  EXPECT_EQ(again.word(3), 0U);
}

TEST(Pool, FreeingALineLeavesItsNeighbour) {
  Pool pool;
  std::unique_ptr<Block> first(new Block(Block::line(pool)));
  const Block second = Block::line(pool);
  ASSERT_EQ(second.data(), first->data() + 64);
  first->word(0) = second.word(0) = 1;
  first.reset();
  EXPECT_EQ(second.word(0), 1U);
  EXPECT_EQ(Block::line(pool).word(0), 0U);
}

TEST(Pool, AChildOfForkSeesZeroesInBlocks) {
  Pool pool;
  const Block small(pool, provider::system_page_size());
  const Block large(pool, 8 << 20);
  small.word(0) = large.word(0) = 1;
  EXPECT_EXIT(_exit(small.word(0) || large.word(0)), testing::ExitedWithCode(0), "");
  EXPECT_TRUE(small.word(0) && large.word(0));
}

}  // namespace
}  // namespace hnsx::test
