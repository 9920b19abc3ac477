// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The fixture of the DCA suites: a local node with a pool, and a remote one without.
#pragma once

#include "support/fixture.hpp"

namespace verbs {

// With kDcaShape, each part of a buffer is one page.
inline constexpr uint64_t kPage = 4096;
inline const QpShape kDcaShape{.dca = true};

// Sizes that are left out take their defaults.
struct PoolSizes {
  std::optional<uint64_t> unit{};
  std::optional<uint64_t> min{};
  std::optional<uint64_t> max{};
};

hnsxdv_context_attr with_pool(const PoolSizes& sizes);

class WithPool : public Seeded {
 protected:
  void open(const PoolSizes& sizes);
  void TearDown() override;

  // The requester is local, and uses DCA. A card gives up a running QP's pages only if it has no
  // RQ, so there it has an SRQ.
  Connection connected(QpShape shape = {}, const Path& path = {});
  std::vector<Connection> many_connected(size_t count, const QpShape& shape = {});

  // A SEND that the device must retry for as long as the responder has no receive.
  Slice start_stalled_send(const Connection& connection);
  testing::AssertionResult finishes(const Connection& connection, const Slice& source);

  // How far one of the local device's counters has moved since open().
  uint64_t counted(const std::string& name) const;
  uint64_t pool_bytes() const { return counted("dca_pool_bytes"); }
  uint64_t attached_bytes() const { return counted("dca_attached_bytes"); }

  std::optional<Node> local;
  std::optional<Node> remote;
  std::optional<Srq> local_srq;  // on a card

 private:
  Counters counters_at_open_;
};

}  // namespace verbs
