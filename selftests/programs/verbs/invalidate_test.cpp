// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The key of an ordinary MR cannot be invalidated. selftests/guest covers keys that can.

#include <set>

#include "support/fixture.hpp"

namespace verbs {
namespace {

class Invalidate : public TwoNodes {
 protected:
  // Devices differ in which of a few errors they choose.
  static void expect_one_of(const Cq& cq, const std::set<ibv_wc_status>& statuses) {
    const ibv_wc_status status = cq.next().status;
    ASSERT_TRUE(statuses.contains(status)) << ibv_wc_status_str(status);
  }
};

using HnsxInvalidate = Invalidate;

// In Linux 6.12, rxe reports a flush.
TEST_F(HnsxInvalidate, LocalInvalidationFailsAndSparesTheKey) {
  const Connection connection = connected();
  connection.requester.post({.opcode = IBV_WR_LOCAL_INV, .remote = local.take(0)});
  expect_one_of(connection.requester.sends(),
                {IBV_WC_MW_BIND_ERR, IBV_WC_LOC_QP_OP_ERR, IBV_WC_LOC_PROT_ERR});
  ASSERT_TRUE(connection.requester.reaches(IBV_QPS_ERR));
  ASSERT_TRUE(works({Qp(remote), Qp(local)}));
}

// rxe acknowledges the message, and fails only the receive.
TEST_F(HnsxInvalidate, RemoteInvalidationFailsAndSparesTheKey) {
  const Connection connection = connected();
  const Slice buffer = remote.take(100);
  connection.responder.receive({1, {buffer}});
  connection.responder.receive({2, {}});
  connection.requester.post(
      {.opcode = IBV_WR_SEND_WITH_INV, .local = {local.take(100)}, .remote = buffer});
  expect_one_of(connection.requester.sends(),
                {IBV_WC_REM_ACCESS_ERR, IBV_WC_REM_INV_REQ_ERR, IBV_WC_REM_OP_ERR});
  const Cq& receives = connection.responder.receives();
  ASSERT_TRUE(receives.yields({.id = 1, .status = IBV_WC_MW_BIND_ERR}));
  ASSERT_TRUE(receives.yields({.id = 2, .status = IBV_WC_WR_FLUSH_ERR}));
  buffer.accept_contents();
  ASSERT_TRUE(works(connected()));
}

}  // namespace
}  // namespace verbs
