// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// ATOMIC WRITE. rxe has it from Linux 6.2.
#include "support/fixture.hpp"

namespace verbs {
namespace {

class AtomicWrite : public TwoNodes {
 protected:
  ibv_wc write(const Connection& connection, const Slice& word, uint64_t value) {
    ibv_qp_ex* const qp = ibv_qp_to_qp_ex(connection.requester.get());
    ibv_wr_start(qp);
    qp->wr_flags = IBV_SEND_SIGNALED;
    ibv_wr_atomic_write(qp, word.rkey, word.address(), &value);
    EXPECT_EQ(ibv_wr_complete(qp), 0);
    return connection.requester.sends().next();
  }

  static inline const QpShape kShape{.batches = true,
                                     .more_operations = IBV_QP_EX_WITH_ATOMIC_WRITE};
};

using CommonAtomicWrite = AtomicWrite;
using HnsxAtomicWrite = AtomicWrite;

TEST_F(CommonAtomicWrite, StoresEightBytes) {
  const Connection connection = connected(kShape);
  for (int round = 0; round < 40; ++round) {
    const Slice word = remote.memory().take_word();
    word.expect_word(random_word());
    const ibv_wc wc = write(connection, word, word.expected_word());
    ASSERT_EQ(wc.status, IBV_WC_SUCCESS);
    ASSERT_EQ(wc.opcode, IBV_WC_ATOMIC_WRITE);
  }
  EXPECT_TRUE(works(connection));
}

TEST_F(HnsxAtomicWrite, NeedsAlignmentAndTheRightToWrite) {
  const Slice words = remote.memory().take(16, 8);
  const auto unwritable = words.register_in(remote.pd(), kFullAccess & ~IBV_ACCESS_REMOTE_WRITE);
  EXPECT_EQ(write(connected(kShape), words.part(4, 8), 1).status, IBV_WC_REM_INV_REQ_ERR);
  EXPECT_EQ(write(connected(kShape), words.through(*unwritable), 1).status, IBV_WC_REM_ACCESS_ERR);
  EXPECT_EQ(write(connected(kShape, {.access = IBV_ACCESS_REMOTE_ATOMIC}), words, 1).status,
            IBV_WC_REM_INV_REQ_ERR);
}

}  // namespace
}  // namespace verbs
