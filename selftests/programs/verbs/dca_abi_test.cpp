// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The kernel's DCA methods, called behind the provider's back and with bad arguments.

#include <sys/mman.h>

#include "dca/commands.hpp"
#include "support/dca.hpp"
#include "uapi/hnsx-abi.h"

namespace verbs {
namespace {

using hnsx::provider::address_of;
using hnsx::provider::DcaCommands;
using hnsx::provider::PageRun;

DcaCommands commands_of(const Node& node) { return DcaCommands(node.context()->cmd_fd, 0); }
uint32_t handle_of(const Qp& qp) { return qp.get()->handle; }

class HnsxDcaAbi : public WithPool {
 protected:
  static constexpr uint32_t kBytes = 4 * kPage;

  void SetUp() override { open({.unit = kPage}); }
  ~HnsxDcaAbi() override { munmap(memory, kBytes); }

  DcaCommands kernel() const { return commands_of(*local); }

  uint32_t register_pages(uint32_t first, uint32_t count) const {
    uint32_t handle = 0;
    EXPECT_EQ(kernel().register_chunk(address_of(memory) + first * kPage, count * kPage, handle),
              0);
    return handle;
  }

  uint8_t* send_page_of(const Qp& qp) const {
    PageRun run{};
    EXPECT_EQ(kernel().query(handle_of(qp), 0, run), 0);
    return run.start;
  }

  void* const memory =
      mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
};

TEST_F(HnsxDcaAbi, AChunkIsWholeMappedPages) {
  const uint64_t start = address_of(memory);
  uint32_t handle = 0;
  EXPECT_EQ(kernel().register_chunk(start, 0, handle), EINVAL);
  EXPECT_EQ(kernel().register_chunk(start, kPage + 1, handle), EINVAL);
  EXPECT_EQ(kernel().register_chunk(start + 8, kPage, handle), EINVAL);
  EXPECT_EQ(kernel().register_chunk(start, UINT32_MAX, handle), EINVAL);
  EXPECT_EQ(kernel().register_chunk(-kPage, 2 * kPage, handle), EINVAL);
  EXPECT_EQ(kernel().register_chunk(0, kPage, handle), EFAULT);
  EXPECT_EQ(kernel().register_chunk(0, UINT32_MAX - kPage + 1, handle), EFAULT);
  EXPECT_EQ(pool_bytes(), 0);
}

TEST_F(HnsxDcaAbi, AContextWithoutAPoolTakesNoChunk) {
  uint32_t handle = 0;
  EXPECT_EQ(commands_of(*remote).register_chunk(address_of(memory), kPage, handle), EOPNOTSUPP);
}

TEST_F(HnsxDcaAbi, AChunkWithAnyPageLentStays) {
  const uint32_t chunk = register_pages(0, 2);
  const std::array qps{Qp(*local, kDcaShape), Qp(*local, kDcaShape)};
  for (const Qp& qp : qps) ASSERT_EQ(kernel().attach(handle_of(qp), HNSX_DCA_SEND, {}), 0);

  // First with both pages lent, then with the last alone.
  for (const Qp& qp : qps) {
    EXPECT_EQ(kernel().deregister_chunk(chunk), EBUSY);
    EXPECT_EQ(kernel().shrink(chunk, 0), std::nullopt);
    ASSERT_EQ(kernel().detach(handle_of(qp), HNSX_DCA_SEND, 0), 0);
  }
  EXPECT_EQ(kernel().shrink(chunk, 1), std::nullopt);
  EXPECT_EQ(kernel().shrink(chunk, 0), address_of(memory));
  EXPECT_EQ(kernel().attach(handle_of(qps[0]), HNSX_DCA_SEND, {}), ENOMEM);
  EXPECT_EQ(kernel().deregister_chunk(chunk), 0);
  EXPECT_EQ(kernel().deregister_chunk(chunk), ENOENT);
  EXPECT_EQ(pool_bytes(), 0);
}

TEST_F(HnsxDcaAbi, OnlyTheCallersOwnDcaQpsAreServed) {
  const uint32_t chunk = register_pages(0, 4);
  const Qp plain(*local);
  const Qp dynamic(*local, kDcaShape);
  PageRun run{};
  EXPECT_EQ(kernel().attach(handle_of(plain), HNSX_DCA_WHOLE, {}), EINVAL);
  EXPECT_EQ(kernel().detach(handle_of(plain), HNSX_DCA_WHOLE, 0), EINVAL);
  EXPECT_EQ(kernel().query(handle_of(plain), 0, run), EINVAL);
  EXPECT_EQ(kernel().attach(chunk, HNSX_DCA_WHOLE, {}), EINVAL);

  const hnsxdv_context_attr pooled = with_pool({});
  const Node stranger(options().local, &pooled);
  EXPECT_EQ(commands_of(stranger).attach(handle_of(dynamic), HNSX_DCA_WHOLE, {}), ENOENT);
  EXPECT_EQ(counted("dca_attaches"), 0);
}

TEST_F(HnsxDcaAbi, OffsetsPartsAndPagesAreChecked) {
  register_pages(0, 4);
  const Qp qp(*local, kDcaShape);
  const uint32_t handle = handle_of(qp);
  EXPECT_EQ(kernel().attach(handle, HNSX_DCA_WHOLE, {kPage, 0, 0}), EINVAL);
  EXPECT_EQ(kernel().attach(handle, HNSX_DCA_WHOLE, {0, 1, 0}), EINVAL);
  EXPECT_EQ(kernel().attach(handle, HNSX_DCA_WHOLE, {0, 0, UINT32_MAX}), EINVAL);
  EXPECT_EQ(kernel().attach(handle, 0, {}), EINVAL);
  EXPECT_EQ(kernel().attach(handle, HNSX_DCA_WHOLE + 1, {}), EINVAL);
  PageRun run{};
  EXPECT_EQ(kernel().query(handle, 0, run), EINVAL);

  ASSERT_EQ(kernel().attach(handle, HNSX_DCA_RECEIVE, {}), 0);
  EXPECT_EQ(kernel().query(handle, 0, run), EINVAL);
  EXPECT_EQ(kernel().query(handle, 1, run), 0);
  EXPECT_EQ(kernel().query(handle, 2, run), EINVAL);
  EXPECT_EQ(kernel().detach(handle, HNSX_DCA_WHOLE, 1 << 16), EINVAL);
}

// A whole lap in flight leaves the head in the slot where an empty ring would have it.
TEST_F(HnsxDcaAbi, NoIndexDetachesUnacknowledgedWork) {
  const Connection connection = connected();
  for (uint64_t id = 0; id < kDepth; ++id) connection.requester.post({.id = id});
  ASSERT_TRUE(connection.requester.sends().stays_empty());
  for (const uint32_t index : {0U, 1U, kDepth, 2 * kDepth})
    EXPECT_EQ(kernel().detach(handle_of(connection.requester), HNSX_DCA_SEND, index), EBUSY);

  for (uint64_t id = 0; id < kDepth; ++id) {
    connection.responder.receive({id, {}});
    ASSERT_TRUE(connection.requester.sends().yields({.id = id}));
  }
}

TEST_F(HnsxDcaAbi, APostedReceiveKeepsItsPages) {
  const Connection connection = connected();
  connection.requester.receive({1, {}});
  EXPECT_EQ(kernel().detach(handle_of(connection.requester), HNSX_DCA_RECEIVE, 0), EBUSY);
}

// The provider, which does not know, writes a good WQE into the page that the QP used to have.
TEST_F(HnsxDcaAbi, ADetachedQpDoesNotSeeItsOldPage) {
  const Connection connection = connected();
  Traffic traffic(connection);
  traffic.transfer(IBV_WR_RDMA_WRITE, 64);
  ASSERT_TRUE(traffic.succeeds());
  ASSERT_EQ(kernel().detach(handle_of(connection.requester), HNSX_DCA_SEND, 1), 0);

  connection.requester.post({.id = 7,
                             .opcode = IBV_WR_RDMA_WRITE,
                             .local = {local->take(64)},
                             .remote = remote->take(64)});
  EXPECT_TRUE(connection.requester.sends().yields({.id = 7, .status = IBV_WC_LOC_QP_OP_ERR}));
}

TEST_F(HnsxDcaAbi, ScribblingOnThePoolHarmsOnlyItsOwner) {
  const Connection bystander{Qp(*remote), Qp(*remote)};
  for (int round = 0; round < 8; ++round) {
    const Connection connection = connected();
    const Slice nothing = remote->take(0);
    for (uint64_t id = 0; id < kDepth; ++id) {
      connection.requester.post(
          {.id = id, .opcode = IBV_WR_RDMA_READ, .remote = nothing, .flags = 0});
      fill_randomly({send_page_of(connection.requester), kPage});
    }
    ASSERT_TRUE(works(bystander));
  }
}

TEST_F(HnsxDcaAbi, AChunkThatIsUnmappedStaysPinned) {
  register_pages(0, 4);
  Connection connection = connected();
  ASSERT_EQ(kernel().attach(handle_of(connection.requester), HNSX_DCA_WHOLE, {}), 0);
  ASSERT_EQ(mmap(memory, kBytes, PROT_NONE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
            memory);
  EXPECT_EQ(pool_bytes(), kBytes);
  connection.requester.move_to(IBV_QPS_ERR);
  EXPECT_EQ(kernel().detach(handle_of(connection.requester), HNSX_DCA_WHOLE, 0), 0);
}

}  // namespace
}  // namespace verbs
