// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Keys that work requests make and revoke.
#include "fixture.hpp"

namespace hnsx::test {
namespace {

SendWqe naming(WqeOpcode opcode, u32 key) {
  SendWqe wqe = request(opcode);
  hr_reg_write(wqe, WQE_INV_KEY, key);
  return wqe;
}

// The server owns the region.
class FastRegistration : public BothWires {
 protected:
  static constexpr u32 kSize = 2 * kPageSize;

  CqeStatus register_with(const SendWqe& wqe, const Tweak<QpChange>& tweak = privileged) {
    Link link(near, far, tweak);
    link.server.post_as_is(wqe);
    return next_send(link.server).status();
  }

  bool opens(u32 tried) {
    Link link(near, far);
    link.local.write(0, pattern(kSize));
    return perform(link.client, request(WqeOpcode::Write, {Mr::kStart, 0, tried}),
                   {link.local.sge(0, kSize)}) == CqeStatus::Success;
  }

  Mr mr{far, kSize, Mr::for_fast_registration};
  const u32 key = mr.key() | 0x5a;
};

TEST_P(FastRegistration, MakesOnlyTheNewKeyWork) {
  EXPECT_FALSE(opens(mr.key()) || opens(key));
  ASSERT_EQ(register_with(mr.fast_registration(key)), CqeStatus::Success);
  EXPECT_FALSE(opens(mr.key()));
  EXPECT_TRUE(opens(key));
  EXPECT_EQ(mr.read(), pattern(kSize));
}

TEST_P(FastRegistration, IsNotForUserQps) {
  EXPECT_EQ(register_with(mr.fast_registration(key), {}), CqeStatus::MwBind);
  EXPECT_FALSE(opens(key));
}

TEST_P(FastRegistration, StaysWithinTheRegionsOwnPageList) {
  const Tweak<SendWqe> abuses[] = {with(FRMR_PBL_BA, 0x1000), with(FRMR_PBL_SIZE, 4),
                                   with(FRMR_LEN, 3 * kPageSize), with(FRMR_LEN, ~u64{0})};
  for (const auto& abuse : abuses) {
    SendWqe wqe = mr.fast_registration(key);
    abuse(wqe);
    EXPECT_EQ(register_with(wqe), CqeStatus::MwBind);
  }
  EXPECT_FALSE(opens(key));
}

TEST_P(FastRegistration, AnOrdinaryRegionKeepsItsKey) {
  const Mr ordinary(far, kSize, with(MPT_RA_EN, true));
  EXPECT_EQ(register_with(ordinary.fast_registration(ordinary.key() + 1)), CqeStatus::MwBind);
  EXPECT_EQ(register_with(naming(WqeOpcode::LocalInvalidate, ordinary.key())), CqeStatus::MwBind);
  Link link(near, far);
  link.server.post_receive({});
  EXPECT_EQ(perform(link.client, naming(WqeOpcode::SendWithInv, ordinary.key()), {}),
            CqeStatus::RemoteAccess);
  EXPECT_TRUE(opens(ordinary.key()));
}

TEST_P(FastRegistration, NeedsTheRegionToBeFree) {
  ASSERT_EQ(register_with(mr.fast_registration(key)), CqeStatus::Success);
  EXPECT_EQ(register_with(mr.fast_registration(key + 1)), CqeStatus::MwBind);
  EXPECT_TRUE(opens(key));
}

TEST_P(FastRegistration, LocalInvalidateRevokesTheExactKey) {
  ASSERT_EQ(register_with(mr.fast_registration(key)), CqeStatus::Success);
  EXPECT_EQ(register_with(naming(WqeOpcode::LocalInvalidate, key + 1)), CqeStatus::MwBind);
  EXPECT_TRUE(opens(key));
  EXPECT_EQ(register_with(naming(WqeOpcode::LocalInvalidate, key)), CqeStatus::Success);
  EXPECT_FALSE(opens(key));
}

TEST_P(FastRegistration, SendWithInvalidateRevokesAndReportsTheKey) {
  ASSERT_EQ(register_with(mr.fast_registration(key)), CqeStatus::Success);
  Link link(near, far);
  link.server.post_receive({link.remote.all()});
  link.client.post(naming(WqeOpcode::SendWithInv, key), {link.local.all()});
  const Completion received = next_receive(link.server);
  EXPECT_TRUE(queue::has_invalidated_key(received.cqe));
  EXPECT_EQ(received.immediate_or_key(), key);
  EXPECT_FALSE(opens(key));
}

TEST_P(FastRegistration, AKeyOutlivesWorkThatMustBeSentAgain) {
  Link link(near, far, privileged);
  mr.write(0, pattern(kSize));
  link.server.post_as_is(mr.fast_registration(key));
  link.server.post(request(WqeOpcode::Send), {{Mr::kStart, kSize, key}});
  link.server.post_as_is(naming(WqeOpcode::LocalInvalidate, key));
  settle();
  link.client.post_receive({link.local.all()});
  for (u32 i = 0; i < 3; i++) EXPECT_EQ(next_send(link.server).status(), CqeStatus::Success);
  EXPECT_EQ(link.local.read(0, kSize), pattern(kSize));
}

INSTANTIATE_FOR_BOTH_WIRES(FastRegistration);

}  // namespace
}  // namespace hnsx::test
