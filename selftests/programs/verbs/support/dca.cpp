// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "support/dca.hpp"

namespace verbs {
namespace {

constexpr uint64_t kStalledId = 0x57a11ed;
constexpr uint32_t kHuawei = 0x19e5;

}  // namespace

hnsxdv_context_attr with_pool(const PoolSizes& sizes) {
  return {.flags = HNSXDV_CONTEXT_FLAGS_DCA,
          .comp_mask = (sizes.unit ? uint64_t{HNSXDV_CONTEXT_MASK_DCA_UNIT_SIZE} : 0) |
                       (sizes.min ? uint64_t{HNSXDV_CONTEXT_MASK_DCA_MIN_SIZE} : 0) |
                       (sizes.max ? uint64_t{HNSXDV_CONTEXT_MASK_DCA_MAX_SIZE} : 0),
          .dca_unit_size = sizes.unit.value_or(0),
          .dca_max_size = sizes.max.value_or(0),
          .dca_min_size = sizes.min.value_or(0)};
}

void WithPool::open(const PoolSizes& sizes) {
  const hnsxdv_context_attr pooled = with_pool(sizes);
  const hnsxdv_context_attr plain{};
  local.emplace(options().local, &pooled);
  remote.emplace(options().remote, &plain);
  if (local->limits().vendor_id == kHuawei) local_srq.emplace(*local, kDepth);
  counters_at_open_ = local->counters();
}

void WithPool::TearDown() {
  if (!remote) return;
  EXPECT_TRUE(local->memory().matches_model());
  EXPECT_TRUE(remote->memory().matches_model());
  EXPECT_EQ(counted("dca_attached_qps"), 0);
  EXPECT_EQ(attached_bytes(), 0);
}

Connection WithPool::connected(QpShape shape, const Path& path) {
  shape.dca = true;
  if (local_srq) shape.srq = &*local_srq;
  return {Qp(*local, shape), Qp(*remote, {.depth = shape.depth, .sges = shape.sges}), path};
}

std::vector<Connection> WithPool::many_connected(size_t count, const QpShape& shape) {
  std::vector<Connection> connections;
  while (connections.size() < count) connections.push_back(connected(shape));
  return connections;
}

Slice WithPool::start_stalled_send(const Connection& connection) {
  const Slice source = local->take(100);
  connection.requester.post({.id = kStalledId, .local = {source}});
  return source;
}

testing::AssertionResult WithPool::finishes(const Connection& connection, const Slice& source) {
  const Slice buffer = remote->take(source.length);
  expect_copy({source}, {buffer});
  connection.responder.receive({1, {buffer}});
  if (auto result = connection.requester.sends().yields({.id = kStalledId}); !result) return result;
  return connection.responder.receives().yields({.id = 1, .length = source.length});
}

uint64_t WithPool::counted(const std::string& name) const {
  return local->counters().at(name) - counters_at_open_.at(name);
}

}  // namespace verbs
