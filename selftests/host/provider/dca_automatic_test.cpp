// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// When a QP uses the pool that nobody asked for. The guest tests what it then pins.
#include <sys/resource.h>

#include "environment.hpp"
#include "fixture.hpp"

namespace hnsx::test {
namespace {

// A quarter of it holds the queues of kSendOnly, but not those of kSmall.
constexpr rlim_t kLimit = 16 << 10;
constexpr ibv_qp_cap kSendOnly{64, 0, 1, 0, 0};

class AutomaticDca : public UnopenedTest {
 protected:
  AutomaticDca() {
    getrlimit(RLIMIT_MEMLOCK, &original_);
    const rlimit lowered{kLimit, original_.rlim_max};
    EXPECT_EQ(setrlimit(RLIMIT_MEMLOCK, &lowered), 0);
    environment.set("HNS_DCA", "");
    kernel.features |= HNSX_FEATURE_DCA_PARTS | HNSX_FEATURE_MEMLOCK_BINDS;
  }
  ~AutomaticDca() override { setrlimit(RLIMIT_MEMLOCK, &original_); }

  bool is_pooled(const ibv_qp* qp) { return in_kernel(qp).driver.buf_addr == 0; }

  Environment environment;

 private:
  rlimit original_{};
};

TEST_F(AutomaticDca, TakesRcQpsPastAQuarterOfTheLimit) {
  open();
  EXPECT_FALSE(is_pooled(ready_qp(kSendOnly)));
  EXPECT_FALSE(is_pooled(ready_qp(kSmall, IBV_QPT_UC)));
  EXPECT_TRUE(is_pooled(ready_qp({128, 0, 1, 0, 0})));
}

TEST_F(AutomaticDca, IsNotForADeviceWhoseBuffersMoveWhole) {
  kernel.features &= ~HNSX_FEATURE_DCA_PARTS;
  testing::internal::CaptureStderr();
  open();
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  EXPECT_FALSE(is_pooled(ready_qp()));
}

TEST_F(AutomaticDca, AQpWhoseReceiveQueueCannotBeAttachedIsDestroyed) {
  open();
  kernel.dca.errors[HNSX_IB_METHOD_DCA_MEM_ATTACH] = EIO;
  EXPECT_EQ(make_qp({.cap = kSmall, .qp_type = IBV_QPT_RC}), nullptr);
  EXPECT_EQ(errno, EIO);
  EXPECT_EQ(kernel.commands.back(), IB_USER_VERBS_CMD_DESTROY_QP);
}

}  // namespace
}  // namespace hnsx::test
