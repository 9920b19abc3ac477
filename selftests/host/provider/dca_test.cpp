// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// DCA on a device that is like silicon: a buffer comes and goes whole. The guest tests the engine.
#include <infiniband/hnsxdv.h>

#include "environment.hpp"
#include "fixture.hpp"

namespace hnsx::test {
namespace {

constexpr u16 kRegister = HNSX_IB_METHOD_DCA_MEM_REG;
constexpr u16 kAttach = HNSX_IB_METHOD_DCA_MEM_ATTACH;
constexpr u16 kDetach = HNSX_IB_METHOD_DCA_MEM_DETACH;
constexpr u16 kQuery = HNSX_IB_METHOD_DCA_MEM_QUERY;
constexpr ibv_qp_cap kSendOnly{128, 0, 1, 0, 0};

// Both kSmall and kSendOnly take the whole pool.
class Dca : public UnopenedTest {
 protected:
  Dca() {
    environment.set("HNS_DCA", "1");
    environment.set("HNS_DCA_MAX_SIZE", "8K");
    kernel.slots = false;
  }

  u32 wqe_word(u32 slot) const {
    return pointer_at<u32>(kernel.dca.chunks.at(0).address)[slot * 16];
  }

  // Returns the errno, or 0.
  int create_directly(ibv_qp_type type, hnsxdv_qp_init_attr direct,
                      u32 comp_mask = IBV_QP_INIT_ATTR_PD) {
    ibv_qp_init_attr_ex attributes{
        .send_cq = cq, .recv_cq = cq, .qp_type = type, .comp_mask = comp_mask, .pd = pd};
    ibv_qp* qp = hnsxdv_create_qp(context, &attributes, &direct);
    return qp ? ibv_destroy_qp(qp) : errno;
  }

  Environment environment;
};

TEST_F(Dca, TheVariableAppliesToRcQpsOnly) {
  open();
  EXPECT_EQ(in_kernel(ready_qp()).driver.buf_addr, 0U);
  EXPECT_NE(in_kernel(ready_qp(kSmall, IBV_QPT_UD)).driver.buf_addr, 0U);
  EXPECT_THAT(kernel.dca.methods, IsEmpty());
}

TEST_F(Dca, ADeviceWithoutItGivesPlainQpsAndSaysSo) {
  kernel.has_dca = false;
  testing::internal::CaptureStderr();
  open();
  EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::HasSubstr("HNS_DCA is ignored"));
  EXPECT_NE(in_kernel(ready_qp()).driver.buf_addr, 0U);
  EXPECT_EQ(create_directly(IBV_QPT_RC, {1, HNSXDV_QP_CREATE_ENABLE_DCA_MODE}), EOPNOTSUPP);
}

TEST_F(Dca, TheProgramsChoiceWinsAndIsChecked) {
  open();
  EXPECT_EQ(create_directly(IBV_QPT_RC, {HNSXDV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS, 0}), 0);
  EXPECT_NE(kernel.qps.back().driver.buf_addr, 0U);
  EXPECT_EQ(create_directly(IBV_QPT_RC, {}), 0);
  EXPECT_EQ(kernel.qps.back().driver.buf_addr, 0U);

  EXPECT_EQ(create_directly(IBV_QPT_UD, {1, HNSXDV_QP_CREATE_ENABLE_DCA_MODE}), EOPNOTSUPP);
  EXPECT_EQ(create_directly(IBV_QPT_RC, {4, 0}), EOPNOTSUPP);
  EXPECT_EQ(create_directly(IBV_QPT_RC, {1, 2}), EOPNOTSUPP);
  EXPECT_EQ(create_directly(IBV_QPT_RC, {}, 0), EINVAL);
}

TEST_F(Dca, OnlyTheFirstPostEntersTheKernel) {
  open();
  ibv_qp* qp = ready_qp();
  kernel.commands.clear();
  for (u32 i = 0; i < 200; i++) {
    ASSERT_EQ(post_send(qp, i), 0);
    ASSERT_EQ(post_receive(qp, i), 0);
    complete_send(qp, i % 64);
    complete_receive(qp);
    ASSERT_THAT(drain(), ElementsAre(i, i));
  }
  EXPECT_THAT(kernel.dca.methods, ElementsAre(kRegister, kAttach, kQuery));
  EXPECT_EQ(kernel.dca.parts, HNSX_DCA_WHOLE);
  EXPECT_THAT(kernel.commands, IsEmpty());
}

TEST_F(Dca, APostInTheWrongStateTakesNoPages) {
  open();
  ibv_qp* qp = make_qp({.cap = kSmall, .qp_type = IBV_QPT_RC});
  EXPECT_EQ(post_send(qp), EINVAL);
  EXPECT_EQ(post_receive(qp), EINVAL);
  EXPECT_THAT(kernel.dca.methods, IsEmpty());
}

// QP 0x789 is 0x1e2 << 2 | 1.
TEST_F(Dca, AWqeNamesItsQpAndTheRingGoesOnWhereItWas) {
  open();
  ibv_qp* first = ready_qp(kSendOnly);
  ibv_qp* second = ready_qp(kSendOnly);
  for (u32 i = 0; i < 70; i++) ASSERT_EQ(post_send(first), 0);
  EXPECT_EQ(wqe_word(0), 0x1e2U << 13 | 1 << 5 | 0x80);

  ASSERT_EQ(post_send(second), 0);
  EXPECT_EQ(kernel.dca.sq_index, 70U);
  EXPECT_EQ(wqe_word(1) & 0x80, 0U) << "the first QP's WQE passes for the second's";

  ASSERT_EQ(post_send(first), 0);
  EXPECT_EQ(kernel.dca.sq_offset, 70U * 64);
  EXPECT_EQ(wqe_word(70), 0x1e2U << 13 | 1 << 5 | 0x80);
}

TEST_F(Dca, AQpWithAnRqKeepsItsBufferUntilResetOrError) {
  open();
  for (const ibv_qp_state state : {IBV_QPS_RESET, IBV_QPS_ERR}) {
    ibv_qp* holder = ready_qp();
    ASSERT_EQ(post_send(holder), 0);
    complete_send(holder, 0);
    drain();
    kernel.dca.methods.clear();
    EXPECT_EQ(post_send(ready_qp()), ENOMEM);
    EXPECT_THAT(kernel.dca.methods, testing::Not(testing::Contains(kDetach)));

    move_to(holder, state);
    EXPECT_THAT(kernel.dca.chunk_of, IsEmpty());
  }
}

TEST_F(Dca, PagesThatTheDeviceStillNeedsStay) {
  open();
  ibv_qp* holder = ready_qp(kSendOnly);
  ibv_qp* waiter = ready_qp(kSendOnly);
  ASSERT_EQ(post_send(holder, 1), 0);
  kernel.dca.errors[kDetach] = EBUSY;
  EXPECT_EQ(post_send(waiter, 2), ENOMEM);

  kernel.dca.errors.clear();
  EXPECT_EQ(post_send(waiter, 3), 0);
  complete_send(holder, 0);
  complete_send(waiter, 0);
  EXPECT_THAT(drain(), ElementsAre(1, 3));
}

TEST_F(Dca, AFailureOfTheKernelReachesThePosterAndLeavesTheQpUsable) {
  open();
  ibv_qp* qp = ready_qp();
  for (const u16 method : {kRegister, kAttach, kQuery}) {
    kernel.dca.errors = {{method, EIO}};
    EXPECT_EQ(post_receive(qp), EIO);
    kernel.dca.chunk_of.clear();
  }
  kernel.dca.errors.clear();
  ASSERT_EQ(post_receive(qp, 7), 0);
  complete_receive(qp);
  EXPECT_THAT(drain(), ElementsAre(7));
}

}  // namespace
}  // namespace hnsx::test
