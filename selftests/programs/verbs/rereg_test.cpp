// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Registering a memory region again.
#include <sys/mman.h>

#include "support/fixture.hpp"

namespace verbs {
namespace {

class HnsxRereg : public TwoNodes {
 protected:
  int change(int flags, ibv_pd* pd, const Slice& range, int access = 0) {
    return ibv_rereg_mr(mr.get(), flags, pd, range.data, range.length, access) == 0 ? 0 : errno;
  }

  testing::AssertionResult moves(ibv_wr_opcode opcode, const Slice& range) {
    const Connection connection = connected();
    Traffic traffic(connection);
    traffic.transfer(opcode, {local.take(range.length)}, {range.through(*mr)});
    return traffic.succeeds();
  }

  const Slice first = remote.take(10'000);
  const Slice second = remote.take(30'000);
  Handle<ibv_mr> mr = first.register_in(remote.pd(), IBV_ACCESS_REMOTE_READ);
};

// It was pinned for reading only.
TEST_F(HnsxRereg, RightsComeAndGo) {
  const uint32_t key = mr->rkey;
  ASSERT_EQ(change(IBV_REREG_MR_CHANGE_ACCESS, nullptr, {},
                   IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE),
            0);
  EXPECT_EQ(mr->rkey, key);
  EXPECT_TRUE(moves(IBV_WR_RDMA_WRITE, first));
  EXPECT_TRUE(is_denied(connected(), IBV_WR_RDMA_READ, first.through(*mr)));
}

TEST_F(HnsxRereg, TheRangeMoves) {
  ASSERT_EQ(change(IBV_REREG_MR_CHANGE_TRANSLATION, nullptr, second), 0);
  EXPECT_TRUE(moves(IBV_WR_RDMA_READ, second));
  EXPECT_TRUE(is_denied(connected(), IBV_WR_RDMA_READ, first.through(*mr)));
}

TEST_F(HnsxRereg, TheDomainChanges) {
  const auto other = own(ibv_alloc_pd(remote.context()), "PD");
  ASSERT_EQ(change(IBV_REREG_MR_CHANGE_PD, other.get(), {}), 0);
  EXPECT_TRUE(is_denied(connected(), IBV_WR_RDMA_READ, first.through(*mr)));
  EXPECT_EQ(ibv_dealloc_pd(other.get()), EBUSY);
  ASSERT_EQ(change(IBV_REREG_MR_CHANGE_PD, remote.pd(), {}), 0);
  EXPECT_TRUE(moves(IBV_WR_RDMA_READ, first));
}

TEST_F(HnsxRereg, ARefusalLeavesTheRegionAsItWas) {
  void* const page = mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  munmap(page, 1);  // Linux 6.1 would pin it for reading, whatever its protection
  EXPECT_EQ(change(IBV_REREG_MR_CHANGE_TRANSLATION, nullptr,
                   {.data = static_cast<uint8_t*>(page), .length = 1}),
            EFAULT);
  EXPECT_EQ(change(IBV_REREG_MR_CHANGE_ACCESS, nullptr, {}, IBV_ACCESS_REMOTE_WRITE), EINVAL);
  EXPECT_EQ(change(IBV_REREG_MR_CHANGE_PD, local.pd(), {}), EINVAL);
  EXPECT_TRUE(moves(IBV_WR_RDMA_READ, first));
}

}  // namespace
}  // namespace verbs
