// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A destroy cannot fail. If the device refuses one of its commands, it is reset instead.
#include "support/wait.hpp"
#include "sweep.hpp"

namespace verbs {
namespace {

using Teardown = Seeded;

bool device_works() {
  return !refusal_of([] {
    Node node(options().local);
    ASSERT_TRUE(works({Qp(node), Qp(node)}));
  });
}

// Destroys a QP, its CQ and SRQ, an MR, a PD and their context.
bool resets_device(int nth) {
  const Node witness(options().local);
  const Countdown countdown(Fault::Command, witness);
  {
    Node node(options().local);
    const Srq srq(node, kDepth);
    Qp qp(node, {.srq = &srq, .cq = std::make_shared<Cq>(node, kDepth)});
    qp.to_init();
    countdown.set(nth);
  }
  countdown.set(0);
  if (creation_error(ibv_create_cq(witness.context(), 1, nullptr, nullptr, 0)) == 0) return false;
  EXPECT_TRUE(witness.raises(IBV_EVENT_DEVICE_FATAL, nullptr));
  return true;
}

TEST_F(Teardown, EachCommandFails) {
  const std::string pinned = pinned_memory();
  int nth = 1;
  for (; resets_device(nth); nth++) {
    SCOPED_TRACE(label("failing command", nth));
    ASSERT_TRUE(eventually(device_works, 6 * kDeadline));
    ASSERT_EQ(pinned_memory(), pinned);
  }
  std::cout << "reset " << nth - 1 << " times\n";
  EXPECT_GT(nth, 4) << "the QP, the CQ, the SRQ and the MR each take a command";
}

}  // namespace
}  // namespace verbs
