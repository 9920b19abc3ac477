// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Memory windows. The remote node binds them, through the responder of a connection.

#include "support/plain_region.hpp"

namespace verbs {
namespace {

constexpr unsigned kReadWrite = IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE;

class HnsxWindow : public TwoNodes {
 protected:
  Handle<ibv_mw> window(ibv_mw_type type) { return own(ibv_alloc_mw(remote.pd(), type), "MW"); }

  // Gives the status of the bind. From then on `range` has the window's key.
  ibv_wc_status bind(const Qp& qp, ibv_mw& mw, Slice& range, unsigned access = kReadWrite) {
    const ibv_mw_bind_info where{mr.get(), range.address(), range.length, access};
    if (mw.type == IBV_MW_TYPE_1) {
      ibv_mw_bind binding{1, IBV_SEND_SIGNALED, where};
      EXPECT_EQ(ibv_bind_mw(qp.get(), &mw, &binding), 0);
    } else {
      ibv_send_wr request{};
      ibv_send_wr* refused = nullptr;
      request.opcode = IBV_WR_BIND_MW;
      request.send_flags = IBV_SEND_SIGNALED;
      request.bind_mw = {&mw, mw.rkey = ibv_inc_rkey(mw.rkey), where};
      EXPECT_EQ(ibv_post_send(qp.get(), &request, &refused), 0);
    }
    range.rkey = mw.rkey;
    const ibv_wc wc = qp.sends().next();
    if (wc.status == IBV_WC_SUCCESS) {
      EXPECT_EQ(wc.opcode, IBV_WC_BIND_MW);
    }
    return wc.status;
  }

  testing::AssertionResult is_reachable(const Connection& connection, const Slice& range) {
    Traffic traffic(connection);
    traffic.transfer(IBV_WR_RDMA_WRITE, {local.take(range.length)}, {range});
    traffic.transfer(IBV_WR_RDMA_READ, {local.take(range.length)}, {range});
    return traffic.succeeds();
  }

  const Slice whole = remote.memory().take(20'000, 8);
  Handle<ibv_mr> mr = whole.register_in(remote.pd(), IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND);
  Slice part = whole.part(3000, 9000);
};

TEST_F(HnsxWindow, GrantsItsRangeAndNoMore) {
  for (const ibv_mw_type type : {IBV_MW_TYPE_1, IBV_MW_TYPE_2}) {
    for (const uint32_t start : {2999, 3001}) {
      const Connection connection = connected();
      const auto mw = window(type);
      ASSERT_EQ(bind(connection.responder, *mw, part, kRemoteAccess), IBV_WC_SUCCESS);
      ASSERT_TRUE(is_reachable(connection, part));
      Traffic traffic(connection);
      traffic.atomic(IBV_WR_ATOMIC_FETCH_AND_ADD, part.part(8, 8), 5);
      ASSERT_TRUE(traffic.succeeds());

      Slice shifted = whole.part(start, part.length);
      shifted.rkey = part.rkey;
      EXPECT_TRUE(is_denied(connection, IBV_WR_RDMA_WRITE, shifted)) << label(type, start);
    }
  }
}

TEST_F(HnsxWindow, GrantsOnlyItsOwnRights) {
  const Connection connection = connected();
  const auto mw = window(IBV_MW_TYPE_1);
  ASSERT_EQ(bind(connection.responder, *mw, part, IBV_ACCESS_REMOTE_READ), IBV_WC_SUCCESS);
  EXPECT_TRUE(is_denied(connection, IBV_WR_RDMA_WRITE, part));
}

TEST_F(HnsxWindow, IsNoLocalKey) {
  const Connection connection = connected();
  const auto mw = window(IBV_MW_TYPE_1);
  ASSERT_EQ(bind(connection.responder, *mw, part), IBV_WC_SUCCESS);
  part.lkey = mw->rkey;
  connection.responder.post({.local = {part}});
  EXPECT_TRUE(connection.responder.sends().yields({.status = IBV_WC_LOC_PROT_ERR}));
}

TEST_F(HnsxWindow, Type1ServesEveryQpUntilItIsBoundAgain) {
  const Connection binder = connected();
  const auto mw = window(IBV_MW_TYPE_1);
  ASSERT_EQ(bind(binder.responder, *mw, part), IBV_WC_SUCCESS);
  EXPECT_TRUE(is_reachable(connected(), part));

  Slice other = whole.part(0, 100);
  ASSERT_EQ(bind(binder.responder, *mw, other), IBV_WC_SUCCESS);
  EXPECT_TRUE(is_reachable(binder, other));
  EXPECT_TRUE(is_denied(connected(), IBV_WR_RDMA_READ, part));

  Slice nothing = whole.part(0, 0);
  ASSERT_EQ(bind(binder.responder, *mw, nothing), IBV_WC_SUCCESS);
  EXPECT_TRUE(is_denied(connected(), IBV_WR_RDMA_READ, other));
}

TEST_F(HnsxWindow, Type1KeysFollowNoPatternAndDoNotSoonReturn) {
  constexpr size_t kBinds = 600, kDistinct = 129;
  const Connection connection = connected();
  const auto mw = window(IBV_MW_TYPE_1);
  std::vector keys{mw->rkey};
  std::set<std::pair<uint32_t, uint32_t>> successions;
  std::set<uint8_t> steps;
  while (keys.size() <= kBinds) {
    ASSERT_EQ(bind(connection.responder, *mw, part), IBV_WC_SUCCESS);
    ASSERT_EQ(mw->rkey >> 8, keys.front() >> 8);
    successions.emplace(keys.back(), mw->rkey);
    steps.insert(mw->rkey - keys.back());
    keys.push_back(mw->rkey);
  }
  EXPECT_TRUE(is_reachable(connection, part));

  for (auto first = keys.begin(); first + kDistinct <= keys.end(); ++first)
    ASSERT_EQ(std::set(first, first + kDistinct).size(), kDistinct);
  // Chance gives about 595 and 230. A fixed order has at most 256 successions, and a count one
  // step.
  EXPECT_GT(successions.size(), 500U);
  EXPECT_GT(steps.size(), 128U);
}

TEST_F(HnsxWindow, Type2ServesOnlyTheQpThatBoundIt) {
  const Connection binder = connected();
  const auto mw = window(IBV_MW_TYPE_2);
  ASSERT_EQ(bind(binder.responder, *mw, part), IBV_WC_SUCCESS);
  EXPECT_TRUE(is_denied(connected(), IBV_WR_RDMA_READ, part));
  EXPECT_TRUE(is_reachable(binder, part));
  EXPECT_EQ(bind(binder.responder, *mw, part), IBV_WC_MW_BIND_ERR) << "it was still bound";
}

TEST_F(HnsxWindow, Type2TakesOnlyTheLowByteOfItsKeyFromTheCaller) {
  const Connection connection =
      connected({.batches = true, .more_operations = IBV_QP_EX_WITH_BIND_MW});
  const Qp& binder = connection.responder;
  const auto mw = window(IBV_MW_TYPE_2);
  const auto neighbour = window(IBV_MW_TYPE_2);
  const uint32_t allocated = mw->rkey;
  const ibv_mw_bind_info where{mr.get(), part.address(), part.length, kReadWrite};

  const auto post = [&](uint32_t key) {
    ibv_send_wr request{};
    ibv_send_wr* refused = nullptr;
    request.opcode = IBV_WR_BIND_MW;
    request.send_flags = IBV_SEND_SIGNALED;
    request.bind_mw = {mw.get(), key, where};
    return ibv_post_send(binder.get(), &request, &refused);
  };
  const auto post_batch = [&](uint32_t key) {
    ibv_qp_ex* qp = ibv_qp_to_qp_ex(binder.get());
    ibv_wr_start(qp);
    qp->wr_id = 0;
    qp->wr_flags = IBV_SEND_SIGNALED;
    ibv_wr_bind_mw(qp, mw.get(), key, &where);
    return ibv_wr_complete(qp);
  };

  for (const uint32_t key : {17U, 0U, UINT32_MAX, neighbour->rkey, allocated}) {
    for (const bool batch : {false, true}) {
      SCOPED_TRACE(label("key", key, "batch", batch));
      ASSERT_EQ(batch ? post_batch(key) : post(key), 0);
      ASSERT_TRUE(binder.sends().yields({.opcode = IBV_WC_BIND_MW}));
      EXPECT_EQ(mw->rkey, allocated);
      part.rkey = (allocated & ~0xffU) | (key & 0xff);
      ASSERT_TRUE(is_reachable(connection, part));
      binder.post({.opcode = IBV_WR_LOCAL_INV, .remote = part});
      ASSERT_TRUE(binder.sends().yields({.opcode = IBV_WC_LOCAL_INV}));
    }
  }
}

TEST_F(HnsxWindow, Type2IsInvalidatedFromEitherEnd) {
  const Connection connection = connected();
  const auto& [requester, responder] = connection;
  const auto mw = window(IBV_MW_TYPE_2);

  ASSERT_EQ(bind(responder, *mw, part), IBV_WC_SUCCESS);
  responder.post({.opcode = IBV_WR_LOCAL_INV, .remote = part});
  ASSERT_TRUE(responder.sends().yields({.opcode = IBV_WC_LOCAL_INV}));

  ASSERT_EQ(bind(responder, *mw, part), IBV_WC_SUCCESS);
  responder.receive({});
  requester.post({.opcode = IBV_WR_SEND_WITH_INV, .remote = part});
  ASSERT_TRUE(requester.sends().yields({}));
  const ibv_wc wc = responder.receives().next();
  EXPECT_TRUE(wc.wc_flags & IBV_WC_WITH_INV);
  EXPECT_EQ(wc.invalidated_rkey, part.rkey);
  EXPECT_TRUE(is_denied(connection, IBV_WR_RDMA_READ, part));
}

TEST_F(HnsxWindow, Type2IsInvalidatedByNoOtherQp) {
  const Connection binder = connected();
  const auto mw = window(IBV_MW_TYPE_2);
  ASSERT_EQ(bind(binder.responder, *mw, part), IBV_WC_SUCCESS);

  const Connection near = connected();
  near.responder.post({.opcode = IBV_WR_LOCAL_INV, .remote = part});
  EXPECT_TRUE(near.responder.sends().yields({.status = IBV_WC_MW_BIND_ERR}));
  const Connection far = connected();
  far.responder.receive({});
  far.requester.post({.opcode = IBV_WR_SEND_WITH_INV, .remote = part});
  EXPECT_TRUE(far.requester.sends().yields({.status = IBV_WC_REM_ACCESS_ERR}));
  EXPECT_TRUE(is_reachable(binder, part));
}

TEST_F(HnsxWindow, Type1CannotBeInvalidated) {
  const Connection connection = connected();
  const auto mw = window(IBV_MW_TYPE_1);
  ASSERT_EQ(bind(connection.responder, *mw, part), IBV_WC_SUCCESS);
  connection.responder.receive({});
  connection.requester.post({.opcode = IBV_WR_SEND_WITH_INV, .remote = part});
  EXPECT_TRUE(connection.requester.sends().yields({.status = IBV_WC_REM_ACCESS_ERR}));
  EXPECT_TRUE(is_reachable(connected(), part));
}

TEST_F(HnsxWindow, NeedsARegionThatAllowsIt) {
  const auto other_pd = own(ibv_alloc_pd(remote.context()), "PD");
  const auto mw = window(IBV_MW_TYPE_2);
  const auto status_over = [&](const Slice& memory, ibv_pd* pd, unsigned access) {
    mr = memory.register_in(pd, access);
    return bind(connected().responder, *mw, part);
  };
  constexpr unsigned kEnough = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND;

  EXPECT_EQ(status_over(whole, remote.pd(), kFullAccess), IBV_WC_MW_BIND_ERR);
  EXPECT_EQ(status_over(whole, remote.pd(), IBV_ACCESS_MW_BIND), IBV_WC_MW_BIND_ERR);
  EXPECT_EQ(status_over(whole, other_pd.get(), kEnough), IBV_WC_MW_BIND_ERR);
  EXPECT_EQ(status_over(part.part(0, part.length - 1), remote.pd(), kEnough), IBV_WC_MW_BIND_ERR);
  EXPECT_EQ(status_over(part, remote.pd(), kEnough), IBV_WC_SUCCESS);
}

TEST_F(HnsxWindow, KeepsItsRegionWhileItIsBound) {
  const Connection connection = connected();
  auto mw = window(IBV_MW_TYPE_2);
  ASSERT_EQ(bind(connection.responder, *mw, part), IBV_WC_SUCCESS);
  ASSERT_EQ(ibv_dereg_mr(mr.get()), EBUSY);
  EXPECT_EQ(ibv_rereg_mr(mr.get(), IBV_REREG_MR_CHANGE_ACCESS, nullptr, nullptr, 0, 0),
            IBV_REREG_MR_ERR_CMD);
  EXPECT_TRUE(is_reachable(connection, part));

  mw.reset();
  EXPECT_TRUE(is_denied(connection, IBV_WR_RDMA_READ, part));
  mr.reset();
}

TEST_F(HnsxWindow, CountsFromZeroIfAsked) {
  const Connection connection = connected();
  const auto mw = window(IBV_MW_TYPE_2);
  ASSERT_EQ(bind(connection.responder, *mw, part, kReadWrite | IBV_ACCESS_ZERO_BASED),
            IBV_WC_SUCCESS);
  const std::span bytes(part.data, part.length);
  ibv_mr key{};
  key.rkey = mw->rkey;
  EXPECT_TRUE(write_lands(connection, at(0, part.length, key), bytes));
  EXPECT_TRUE(read_gives(connection, at(5000, 100, key), bytes.subspan(5000, 100)));
  part.accept_contents();
  EXPECT_TRUE(is_denied(connection, IBV_WR_RDMA_WRITE, at(1, part.length, key)));

  ibv_mw_bind binding{1, 0, {mr.get(), part.address(), part.length, IBV_ACCESS_ZERO_BASED}};
  EXPECT_EQ(ibv_bind_mw(connected().responder.get(), window(IBV_MW_TYPE_1).get(), &binding),
            EINVAL);
}

TEST_F(HnsxWindow, ARegionCountsFromZeroIfAsked) {
  const std::span bytes(part.data, part.length);
  for (const unsigned paging : {0U, unsigned{IBV_ACCESS_ON_DEMAND}}) {
    const auto region = part.register_in(remote.pd(), kFullAccess | IBV_ACCESS_ZERO_BASED | paging);
    const Connection connection = connected();
    EXPECT_TRUE(write_lands(connection, at(0, part.length, *region), bytes));
    part.accept_contents();

    const Slice buffer = local.take(100);
    expect_copy({part.part(5000, 100)}, {buffer});
    connection.responder.post(
        {.opcode = IBV_WR_RDMA_WRITE, .local = {at(5000, 100, *region)}, .remote = buffer});
    EXPECT_TRUE(connection.responder.sends().yields({}));
    EXPECT_TRUE(is_denied(connection, IBV_WR_RDMA_WRITE, at(1, part.length, *region)));
    EXPECT_TRUE(is_denied(connected(), IBV_WR_RDMA_WRITE, part.through(*region)));
  }
}

TEST_F(HnsxWindow, LiesOverPagesThatComeOnDemand) {
  mr = whole.register_in(remote.pd(),
                         IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND | IBV_ACCESS_ON_DEMAND);
  const Connection connection = connected();
  const auto mw = window(IBV_MW_TYPE_2);
  ASSERT_EQ(bind(connection.responder, *mw, part), IBV_WC_SUCCESS);
  EXPECT_TRUE(is_reachable(connection, part));
}

}  // namespace
}  // namespace verbs
