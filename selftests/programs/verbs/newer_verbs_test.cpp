// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Verbs that Debian 12's headers lack: FLUSH, from rdma-core 45, ibv_reg_mr_ex, from 59, and
// ibv_query_port_speed, from 62.
#include <dlfcn.h>

#include "abi/libibverbs.hpp"
#include "support/plain_region.hpp"

namespace verbs {
namespace {

constexpr uint8_t kGlobal = 1, kPersistent = 2, kRange = 0, kWholeRegion = 1;
constexpr unsigned kMayFlush = 1 << 8, kMayPersist = 1 << 9;
constexpr int kFlushed = 8;

class Flush : public TwoNodes {
 protected:
  Connection flushing(unsigned rights = kMayFlush) {
    return connected({.batches = true, .more_operations = hnsx::libibverbs::kQpExWithFlush},
                     {.access = kRemoteAccess | rights});
  }

  static int post(const Connection& connection, const Slice& range, uint8_t placement,
                  uint8_t selectivity) {
    ibv_qp_ex* const qp = ibv_qp_to_qp_ex(connection.requester.get());
    void (*flush)(ibv_qp_ex*, uint32_t, uint64_t, size_t, uint8_t, uint8_t) = nullptr;
    std::memcpy(&flush, &qp->wr_atomic_write + 1, sizeof(flush));
    ibv_wr_start(qp);
    qp->wr_id = 0;
    qp->wr_flags = IBV_SEND_SIGNALED;
    flush(qp, range.rkey, range.address(), range.length, placement, selectivity);
    return ibv_wr_complete(qp);
  }

  static ibv_wc_status flush(const Connection& connection, const Slice& range,
                             uint8_t placement = kGlobal, uint8_t selectivity = kRange) {
    EXPECT_EQ(post(connection, range, placement, selectivity), 0);
    const ibv_wc wc = connection.requester.sends().next();
    EXPECT_TRUE(wc.status != IBV_WC_SUCCESS || wc.opcode == kFlushed) << wc.opcode;
    return wc.status;
  }

  const Slice bytes = remote.take(20'000);
  const Handle<ibv_mr> mr = bytes.register_in(remote.pd(), kFullAccess | kMayFlush);
  const Slice whole = bytes.through(*mr);
};

using NewerCommonFlush = Flush;
using NewerHnsxFlush = Flush;
using NewerHnsxVerbs = TwoNodes;

TEST_F(NewerCommonFlush, CompletesOnceTheWritesBeforeItHaveLanded) {
  const Connection connection = flushing();
  for (uint32_t round = 0; round < 30; ++round) {
    const Slice target = whole.part(round, random_between(1, 15'000)),
                source = local.take(target.length);
    expect_copy({source}, {target});
    connection.requester.post(
        {.opcode = IBV_WR_RDMA_WRITE, .local = {source}, .remote = target, .flags = 0});
    ASSERT_EQ(flush(connection, target, kGlobal, round % 2 ? kWholeRegion : kRange),
              IBV_WC_SUCCESS);
    ASSERT_TRUE(memory_matches_model());
  }
  EXPECT_TRUE(works(connection));
}

TEST_F(NewerCommonFlush, NeedsTheRightOfItsRegion) {
  EXPECT_EQ(flush(flushing(), bytes), IBV_WC_REM_ACCESS_ERR);
}

TEST_F(NewerHnsxFlush, StaysWithinTheRightsAndTheRange) {
  Slice beyond = whole;
  beyond.length++;
  EXPECT_EQ(flush(flushing(), beyond), IBV_WC_REM_ACCESS_ERR);
  EXPECT_EQ(flush(flushing(), beyond, kGlobal, kWholeRegion), IBV_WC_SUCCESS);
  EXPECT_EQ(flush(flushing(0), whole), IBV_WC_REM_INV_REQ_ERR);
}

TEST_F(NewerHnsxFlush, PersistenceIsNotPromised) {
  EXPECT_EQ(creation_error(ibv_reg_mr(remote.pd(), bytes.data, 1, kFullAccess | kMayPersist)),
            EOPNOTSUPP);
  EXPECT_NE(flush(flushing(), whole, kGlobal | kPersistent), IBV_WC_SUCCESS);
}

TEST_F(NewerHnsxFlush, NonsenseIsNotPosted) {
  const Connection connection = flushing();
  EXPECT_EQ(post(connection, whole, 0, kRange), EINVAL);
  EXPECT_EQ(post(connection, whole, 4, kRange), EINVAL);
  EXPECT_EQ(post(connection, whole, kGlobal, 2), EINVAL);
  ibv_send_wr request{};
  ibv_send_wr* refused = nullptr;
  request.opcode = hnsx::libibverbs::kWrFlush;
  EXPECT_EQ(ibv_post_send(connection.requester.get(), &request, &refused), EINVAL);
  EXPECT_EQ(flush(connection, whole), IBV_WC_SUCCESS);
}

TEST_F(NewerHnsxFlush, WorksOnPagesThatAreNotPresent) {
  const Mapping mapping(4 * page_size());
  const auto paged = register_address_space(remote.pd(), kFullAccess | kMayFlush);
  const Connection connection = flushing();
  const Slice source = local.take(mapping.size());
  EXPECT_EQ(flush(connection, named(mapping, *paged)), IBV_WC_SUCCESS);
  connection.requester.post({.opcode = IBV_WR_RDMA_WRITE,
                             .local = {source},
                             .remote = named(mapping, *paged),
                             .flags = 0});
  EXPECT_EQ(flush(connection, named(mapping, *paged)), IBV_WC_SUCCESS);
  EXPECT_TRUE(holds(mapping, source));
}

template <class Function>
Function* verb(const char* name) {
  void* const function = dlsym(RTLD_DEFAULT, name);
  require_created(function, name);
  return reinterpret_cast<Function*>(function);
}

TEST_F(NewerHnsxVerbs, ARegionIsRegisteredFromItsAttributes) {
  using Asked = hnsx::libibverbs::MrAttributes;
  auto* const register_region = verb<ibv_mr*(ibv_pd*, Asked*)>("ibv_reg_mr_ex");
  const Mapping mapping(page_size());
  Asked asked{
      mapping.size(), kFullAccess, Asked::kAddress | Asked::kIova, 1 << 20, mapping.data(), -1, 0};
  const auto mr = own(register_region(remote.pd(), &asked), "MR");
  EXPECT_TRUE(write_lands(connected(), at(asked.iova, mapping.size(), *mr), mapping));
  asked.comp_mask = Asked::kAddress | Asked::kFd;
  EXPECT_EQ(creation_error(register_region(remote.pd(), &asked)), EINVAL);
}

// A veth pair says that it has 10 Gb/s.
TEST_F(NewerHnsxVerbs, ThePortHasTheSpeedOfItsInterface) {
  auto* const query_speed = verb<int(ibv_context*, uint32_t, uint64_t*)>("ibv_query_port_speed");
  uint64_t speed = 0;
  ASSERT_EQ(query_speed(local.context(), kPort, &speed), 0);
  EXPECT_EQ(speed, 100);
  EXPECT_EQ(query_speed(local.context(), kPort + 1, &speed), EINVAL);
}

}  // namespace
}  // namespace verbs
