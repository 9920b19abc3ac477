// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Moves random data until something fails, and prints the total each time all of it has been
// compared with the model. Connections come and go meanwhile.
#include <deque>

#include "support/fixture.hpp"

namespace verbs {
namespace {

using Soak = Seeded;

constexpr size_t kConnections = 8;
constexpr uint32_t kTransfersEach = 4;
// Half of a node's memory, so that a batch never overlaps itself.
constexpr uint32_t kBatchBytes = 120 << 10;
constexpr std::array kMtus{IBV_MTU_512, IBV_MTU_1024, IBV_MTU_4096};

struct Link {
  Link(Node& local, Node& remote)
      : srq(remote, kDepth),
        connection(Qp(local), Qp(remote, {.srq = random_between(0, 1) ? &srq : nullptr}),
                   {.mtu = random_of(kMtus)}) {}

  Srq srq;
  Connection connection;
};

void move_batch(const std::deque<Link>& links, Node& remote) {
  const std::vector lengths = random_split(kBatchBytes, kConnections * kTransfersEach);
  auto length = lengths.begin();
  std::vector<Traffic> batch;
  for (const Link& link : links) {
    Traffic& traffic = batch.emplace_back(link.connection);
    for (uint32_t i = 0; i < kTransfersEach; i++)
      traffic.transfer(random_of(kTransfers), *length++);
    traffic.atomic(IBV_WR_ATOMIC_FETCH_AND_ADD, remote.memory().take_word(), random_word());
  }
  for (Traffic& traffic : batch) ASSERT_TRUE(traffic.completes());
}

TEST_F(Soak, Traffic) {
  Node local(options().local);
  Node remote(options().remote);
  std::deque<Link> links;
  for (uint64_t verified = kBatchBytes;; verified += kBatchBytes) {
    while (links.size() < kConnections) links.emplace_back(local, remote);
    move_batch(links, remote);
    ASSERT_TRUE(local.memory().matches_model());
    ASSERT_TRUE(remote.memory().matches_model());
    std::cout << "verified " << verified << '\n' << std::flush;
    links.pop_front();
  }
}

}  // namespace
}  // namespace verbs
