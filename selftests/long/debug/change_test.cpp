// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A change that fails part of the way leaves its object usable, and can be made again.
#include <fstream>

#include "support/dca.hpp"
#include "support/plain_region.hpp"
#include "sweep.hpp"

namespace verbs {
namespace {

class Change : public Sweep {
 protected:
  void sweep_move(ibv_qp_state faulted) {
    sweep([&](const Attempt& attempt) {
      Qp qp(local);
      Qp peer(remote);
      const auto move = [&](ibv_qp_state state, const Step& step) {
        if (state != faulted || !attempt(step)) step();
        EXPECT_EQ(qp.query().qp_state, state);
      };
      peer.to_init();
      move(IBV_QPS_INIT, [&] { qp.to_init(); });
      move(IBV_QPS_RTR, [&] { qp.to_rtr(peer); });
      move(IBV_QPS_RTS, [&] { qp.to_rts(); });
      peer.to_rtr(qp);
      Traffic traffic(qp, peer);
      traffic.transfer_by_each_opcode(100);
      EXPECT_TRUE(traffic.succeeds());
      move(IBV_QPS_ERR, [&] { qp.move_to(IBV_QPS_ERR); });
      move(IBV_QPS_RESET, [&] { qp.move_to(IBV_QPS_RESET); });
    });
  }

  void sweep_first_post(uint64_t least_pool, Effect least) {
    const hnsxdv_context_attr pool = with_pool({.unit = kPage, .min = least_pool});
    Node pooled(options().local, &pool);
    const auto trial = [&](const Attempt& attempt) {
      const Connection connection(Qp(pooled, kDcaShape), Qp(remote));
      const Slice source = pooled.take(100);
      const Slice target = remote.take(100);
      Traffic traffic(connection);
      const Step post = [&] { traffic.transfer(IBV_WR_RDMA_WRITE, {source}, {target}); };
      if (!attempt(post)) post();
      EXPECT_TRUE(traffic.succeeds());
    };
    // A pool grows towards its least size only when it is used.
    trial([](const Step&) { return false; });
    sweep(trial, least);
  }
};
SWEEP_WITH(Change, Fault::Allocation, Fault::Command);

// Of the moves, only this one allocates.
TEST_P(Change, QpToInit) { sweep_move(IBV_QPS_INIT); }

using ChangeByCommand = Change;
SWEEP_WITH(ChangeByCommand, Fault::Command);

TEST_P(ChangeByCommand, QpToRtr) { sweep_move(IBV_QPS_RTR); }
TEST_P(ChangeByCommand, QpToRts) { sweep_move(IBV_QPS_RTS); }
TEST_P(ChangeByCommand, QpToError) { sweep_move(IBV_QPS_ERR); }
TEST_P(ChangeByCommand, QpToReset) { sweep_move(IBV_QPS_RESET); }

// The first post attaches pages and wakes the engine.
TEST_P(Change, DcaAttachment) { sweep_first_post(64 * kPage, Effect::Refusal); }

TEST_P(Change, CqResize) {
  sweep([&](const Attempt& attempt) {
    const Connection connection = connected();
    Traffic traffic(connection);
    traffic.transfer(IBV_WR_RDMA_WRITE, 100);
    attempt([&] { ASSERT_EQ(ibv_resize_cq(connection.requester.sends().get(), 16 * kDepth), 0); });
    traffic.transfer(IBV_WR_RDMA_WRITE, 100);
    EXPECT_TRUE(traffic.succeeds());
  });
}

TEST_P(Change, SrqResize) {
  sweep([&](const Attempt& attempt) {
    const Srq srq(local, kDepth);
    const Connection connection(Qp(remote), Qp(local, {.srq = &srq}));
    srq.receive({7});
    ibv_srq_attr deeper{16 * kDepth, 0, 0};
    attempt([&] { ASSERT_EQ(ibv_modify_srq(srq.get(), &deeper, IBV_SRQ_MAX_WR), 0); });
    connection.requester.post({});
    EXPECT_TRUE(connection.requester.sends().yields({}));
    EXPECT_TRUE(connection.responder.receives().yields({7}));
    EXPECT_TRUE(works(connection));
  });
}

TEST_P(ChangeByCommand, QpToDrained) {
  sweep([&](const Attempt& attempt) {
    const Connection connection = connected();
    attempt([&] { connection.requester.move_to(IBV_QPS_SQD); });
    connection.requester.move_to(IBV_QPS_RTS);
    EXPECT_TRUE(works(connection));
  });
}

TEST_P(ChangeByCommand, CqModeration) {
  const Connection connection = connected();
  ibv_modify_cq_attr moderation{IBV_CQ_ATTR_MODERATE, {4, 100}};
  sweep([&](const Attempt& attempt) {
    attempt([&] { ASSERT_EQ(ibv_modify_cq(connection.requester.sends().get(), &moderation), 0); });
    EXPECT_TRUE(works(connection));
  });
}

// Its first command is a teardown, whose failure resets the device.
using ChangeByAllocation = Change;
SWEEP_WITH(ChangeByAllocation, Fault::Allocation);

// The provider tries twice to grow the pool, so one fault need not refuse the post.
TEST_P(ChangeByAllocation, DcaGrowth) { sweep_first_post(0, Effect::Strike); }

// It takes the path of a fault, but in the caller's task, where the countdown is.
TEST_P(ChangeByAllocation, Prefetch) {
  const Connection connection = connected();
  const Mapping mapping(3 * kPage);
  std::ranges::fill(mapping, 1);
  for (const uint32_t flags : {0, 1}) {
    sweep([&](const Attempt& attempt) {
      const auto mr = register_address_space(remote.pd(), kFullAccess);
      ibv_sge range = to_sges({named(mapping, *mr)}).front();
      attempt([&] {
        ASSERT_EQ(ibv_advise_mr(remote.pd(), IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE, flags, &range, 1),
                  0);
      });
      EXPECT_TRUE(write_lands(connection, named(mapping, *mr)));
    });
  }
  EXPECT_EQ(remote.counters().at("odp_table_bytes"), 0);
}

// After a refusal by the kernel, libibverbs allows only that the region be deregistered.
TEST_P(ChangeByAllocation, Reregistration) {
  const Connection connection = connected();
  sweep([&](const Attempt& attempt) {
    const Slice before = local.take(2 * kPage);
    const Slice after = local.take(5 * kPage);
    const auto mr = before.register_in(local.pd(), kFullAccess);
    const bool moved = attempt([&] {
      ASSERT_EQ(ibv_rereg_mr(mr.get(), IBV_REREG_MR_CHANGE_TRANSLATION, nullptr, after.data,
                             after.length, 0),
                0);
    });
    if (!moved) return;
    Traffic traffic(connection);
    traffic.transfer(IBV_WR_RDMA_READ, {after.through(*mr)}, {remote.take(after.length)});
    EXPECT_TRUE(traffic.succeeds());
  });
}

class Joining : public Sweep {
 protected:
  // The kernel lists the interfaces' groups in `file`, and this one as `text`.
  void sweep_join(const ibv_gid& group, const char* file, const char* text) {
    const auto is_listed = [&] {
      std::ostringstream groups;
      groups << std::ifstream(file).rdbuf();
      return groups.str().find(text) != std::string::npos;
    };
    sweep([&](const Attempt& attempt) {
      const Qp qp(local, {.type = IBV_QPT_UD});
      qp.open_for_datagrams();
      const Step join = [&] { ASSERT_EQ(ibv_attach_mcast(qp.get(), &group, 0), 0); };
      if (!attempt(join)) join();
      EXPECT_TRUE(is_listed());
      EXPECT_EQ(ibv_detach_mcast(qp.get(), &group, 0), 0);
      EXPECT_FALSE(is_listed());
    });
  }
};
SWEEP_WITH(Joining, Fault::Allocation);

TEST_P(Joining, Ipv4Group) {
  sweep_join({{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, 239, 1, 1, 239}}, "/proc/net/igmp",
             "EF0101EF");
}

TEST_P(Joining, Ipv6Group) { sweep_join({{0xff, 0x0e, 1}}, "/proc/net/igmp6", "ff0e0100"); }

}  // namespace
}  // namespace verbs
