// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Senders that retry for ever, as fast as they may, on the one CPU that everybody has to share.

#include <sched.h>

#include <atomic>

#include "support/fixture.hpp"
#include "support/stranger.hpp"
#include "support/wait.hpp"

namespace verbs {
namespace {

// 10 µs
const Path kImpatient{.rnr_timer = 1};

class FaultsOfEndlessRnr : public TwoNodes {
 protected:
  FaultsOfEndlessRnr() {
    sched_getaffinity(0, sizeof(all_cpus_), &all_cpus_);
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    EXPECT_EQ(sched_setaffinity(0, sizeof(one), &one), 0);
  }
  ~FaultsOfEndlessRnr() override { sched_setaffinity(0, sizeof(all_cpus_), &all_cpus_); }

  void outlast(uint64_t retries) {
    const auto naks = [this] { return local.counters().at("rnr_naks_received"); };
    const uint64_t goal = naks() + retries;
    ASSERT_TRUE(eventually([&] { return works(bystander_) && naks() >= goal; }, 6 * kDeadline));
    ASSERT_TRUE(works(bystander_));
  }

 private:
  cpu_set_t all_cpus_{};
  const Connection bystander_ = connected();
};

TEST_F(FaultsOfEndlessRnr, ALateReceiveGetsTheMessageOnce) {
  const Connection connection = connected({}, kImpatient);
  connection.requester.post({.id = 1});
  outlast(5000);
  for (const uint64_t id : {2, 3}) connection.responder.receive({id, {}});
  ASSERT_TRUE(connection.requester.sends().yields({.id = 1}));
  ASSERT_TRUE(connection.responder.receives().yields({.id = 2}));
  ASSERT_TRUE(connection.responder.receives().stays_empty());
}

TEST_F(FaultsOfEndlessRnr, ManySendersStallNobodyAndCanBeKilled) {
  const auto waiting = shared_with_strangers<std::atomic<bool>>();
  Stranger stranger([&] {
    Node near(options().local), far(options().remote);
    std::vector<Connection> connections;
    while (connections.size() < 32) connections.emplace_back(Qp(near), Qp(far), kImpatient);
    for (const Connection& connection : connections) connection.requester.post({});
    *waiting = true;
    pause();
  });
  ASSERT_TRUE(eventually([&] { return waiting->load(); }, 6 * kDeadline));
  outlast(5000);
  ASSERT_TRUE(stranger.dies_when_killed());
}

}  // namespace
}  // namespace verbs
