// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A device with no extensions neither announces nor grants what needs one.
#include "support/plain_region.hpp"

namespace verbs {
namespace {

using Card = TwoNodes;

TEST_F(Card, AnnouncesNothingOfTheEngines) {
  ibv_device_attr_ex device{};
  ASSERT_EQ(ibv_query_device_ex(local.context(), nullptr, &device), 0);
  EXPECT_EQ(device.odp_caps.general_caps, 0);
  EXPECT_EQ(device.completion_timestamp_mask, 0);
  EXPECT_EQ(device.device_cap_flags_ex >> 32, 0);
  EXPECT_FALSE(device.orig_attr.device_cap_flags & IBV_DEVICE_SRQ_RESIZE);
  ibv_values_ex clock{IBV_VALUES_MASK_RAW_CLOCK, {}};
  EXPECT_EQ(ibv_query_rt_values_ex(local.context(), &clock), EOPNOTSUPP);
}

TEST_F(Card, RefusesTheEnginesRegions) {
  const Slice bytes = local.take(100);
  for (const unsigned flag : {IBV_ACCESS_ON_DEMAND, IBV_ACCESS_ZERO_BASED})
    EXPECT_NE(creation_error(ibv_reg_mr(local.pd(), bytes.data, bytes.length, flag)), 0) << flag;
  EXPECT_EQ(creation_error(ibv_reg_dmabuf_mr(local.pd(), 0, 1, 0, 0, 0)), EOPNOTSUPP);
  ibv_sge range = to_sges({bytes}).front();
  EXPECT_EQ(ibv_advise_mr(local.pd(), IBV_ADVISE_MR_ADVICE_PREFETCH, 0, &range, 1), EOPNOTSUPP);
}

TEST_F(Card, RefusesTheEnginesQueues) {
  ibv_cq_init_attr_ex stamped{}, endless{};
  stamped.cqe = endless.cqe = 1;
  stamped.wc_flags = IBV_WC_EX_WITH_COMPLETION_TIMESTAMP;
  endless.comp_mask = IBV_CQ_INIT_ATTR_MASK_FLAGS;
  endless.flags = IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN;
  for (ibv_cq_init_attr_ex* attributes : {&stamped, &endless})
    EXPECT_EQ(creation_error(ibv_cq_ex_to_cq(ibv_create_cq_ex(local.context(), attributes))),
              EOPNOTSUPP);

  ibv_srq_attr deeper{2 * kDepth, 0, 0};
  EXPECT_EQ(ibv_modify_srq(Srq(local, kDepth).get(), &deeper, IBV_SRQ_MAX_WR), EOPNOTSUPP);
  const Connection connection = connected();
  ibv_qp_attr drained{};
  drained.qp_state = IBV_QPS_SQD;
  EXPECT_EQ(ibv_modify_qp(connection.requester.get(), &drained, IBV_QP_STATE), EOPNOTSUPP);
  EXPECT_TRUE(works(connection));
}

TEST_F(Card, HasNoWindows) {
  EXPECT_EQ(local.limits().max_mw, 0);
  EXPECT_EQ(creation_error(ibv_alloc_mw(local.pd(), IBV_MW_TYPE_1)), EOPNOTSUPP);
}

TEST_F(Card, CutsAWishForInlineDataDown) {
  const Connection connection = connected({.inline_bytes = 5000});
  const uint32_t granted = connection.requester.granted().max_inline_data;
  EXPECT_EQ(granted, local.limits().hw_ver == 0x100 ? 32 : 1024);
  Traffic traffic(connection);
  traffic.transfer(IBV_WR_SEND, granted, IBV_SEND_SIGNALED | IBV_SEND_INLINE);
  EXPECT_TRUE(traffic.succeeds());
}

TEST_F(Card, CutsAModerationPeriodDown) {
  const Connection connection = connected();
  ibv_modify_cq_attr longest{IBV_CQ_ATTR_MODERATE, {4, UINT16_MAX}};
  EXPECT_EQ(ibv_modify_cq(connection.requester.sends().get(), &longest), 0);
  EXPECT_TRUE(works(connection));
}

TEST_F(Card, AnImporterHasDoorbellsToo) {
  Node importer(Node::Imported{local});
  EXPECT_TRUE(works({Qp(importer), Qp(remote)}));
}

}  // namespace
}  // namespace verbs
