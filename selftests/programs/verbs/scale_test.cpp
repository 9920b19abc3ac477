// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Many QPs at once.

#include "support/fixture.hpp"

namespace verbs {
namespace {

using HnsxScale = TwoNodes;

// In any order, one completion for each connection, on the right QP.
void expect_one_each(const Cq& cq, const std::vector<Connection>& connections,
                     Qp Connection::*end) {
  std::vector<bool> seen(connections.size());
  for (size_t i = 0; i < connections.size(); ++i) {
    const ibv_wc wc = cq.next();
    ASSERT_TRUE(matches(wc, {.id = wc.wr_id, .qpn = (connections.at(wc.wr_id).*end).number()}));
    ASSERT_FALSE(seen[wc.wr_id]) << "connection " << wc.wr_id << " completed twice";
    seen[wc.wr_id] = true;
  }
}

// Enough to need several pages of doorbell slots and of QP contexts.
TEST_F(HnsxScale, TwoThousandQpsEachCarryAMessage) {
  constexpr uint32_t kConnections = 1000;
  const auto sends = std::make_shared<Cq>(local, kConnections);
  const auto receives = std::make_shared<Cq>(remote, kConnections);
  std::vector<Connection> connections;
  while (connections.size() < kConnections) {
    connections.emplace_back(Qp(local, {.depth = 1, .cq = sends}),
                             Qp(remote, {.depth = 1, .cq = receives}));
  }

  for (uint64_t id = 0; id < kConnections; ++id) {
    const Slice source = local.take(64);
    const Slice buffer = remote.take(64);
    expect_copy({source}, {buffer});
    connections[id].responder.receive({id, {buffer}});
    connections[id].requester.post({.id = id, .local = {source}});
  }
  expect_one_each(*sends, connections, &Connection::requester);
  expect_one_each(*receives, connections, &Connection::responder);
  ASSERT_TRUE(memory_matches_model());
}

}  // namespace
}  // namespace verbs
