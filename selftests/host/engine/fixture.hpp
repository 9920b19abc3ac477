// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the engine's tests share.
#pragma once

#include <gtest/gtest.h>

#include "os/timer.h"
#include "rig/peer.hpp"

namespace hnsx::test {

using namespace hw;
using sim::kMicrosecond;
using sim::kMillisecond;
using sim::kSecond;

// Fails a test that leaves engine memory behind once its devices are gone.
class EngineTest : public testing::Test {
 protected:
  ~EngineTest() override { EXPECT_EQ(sim::live_allocations() + sim::live_arrivals(), 0U); }
  void TearDown() override { sim::fail_allocations({}); }

  sim::Network network;
};

class OneDevice : public EngineTest {
 protected:
  Device device{network, ipv4(1), true};
};

// Runs each test over the network, and again by local copy.
class BothWires : public EngineTest, public testing::WithParamInterface<bool> {
 protected:
  Device near{network, ipv4(1), true};
  Device other{network, ipv4(2)};
  Device& far = GetParam() ? near : other;
};

// An RC QP whose peer is the test.
class Scripted : public EngineTest {
 protected:
  static constexpr u32 kMtu = 1024;

  Scripted() { qp.connect(peer.address(), Peer::kQpn); }

  Device device{network, ipv4(1)};
  Peer peer{network, ipv4(2)};
  Qp qp{device};
  Mr mr{device, 4 * kMtu};
};

// A connected pair of QPs, and a region for each.
struct Link {
  static constexpr u32 kRegionSize = 3 * kPageSize;

  Link(Device& near, Device& far, const Tweak<QpChange>& tweak = {}, u32 psn = 0);

  // One empty SEND from client to server. Its completions are left in their CQs.
  void send(u32 flags = 0);

  Qp client;
  Qp server;
  Mr local;
  Mr remote;
};

// Long enough for all that needs no timer.
inline void settle() { sim::run_for(200 * kMicrosecond); }

Bytes pattern(u32 length, u32 seed = 1);

SendWqe request(WqeOpcode opcode, u32 flags = 0);  // signalled
SendWqe request(WqeOpcode opcode, const UserSge& remote, u32 flags = 0);

// These run the simulation until the completion is there. If it never is, the test fails.
Completion next_send(Qp& qp);
Completion next_receive(Qp& qp);
CqeStatus perform(Qp& qp, const SendWqe& wqe, const Sges& sges);

inline void privileged(QpChange& change) { hr_reg_enable(change, QPC_FRE); }

template <class F, class V>
auto with(F field, V value) {
  return [=](auto& context) { hr_reg_write(context, field, value); };
}

#define INSTANTIATE_FOR_BOTH_WIRES(suite)              \
  INSTANTIATE_TEST_SUITE_P(By, suite, testing::Bool(), \
                           [](const auto& wire) { return wire.param ? "LocalCopy" : "Packets"; })

}  // namespace hnsx::test
