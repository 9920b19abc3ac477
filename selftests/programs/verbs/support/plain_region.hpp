// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A region over memory that the test maps and checks by itself.
#pragma once

#include <algorithm>
#include <bit>

#include "support/fixture.hpp"

namespace verbs {

inline constexpr unsigned kOnDemand = kFullAccess | IBV_ACCESS_ON_DEMAND;

// For a request alone: it has no model.
inline Slice named(std::span<uint8_t> bytes, const ibv_mr& mr) {
  return {.data = bytes.data(),
          .length = static_cast<uint32_t>(bytes.size()),
          .lkey = mr.lkey,
          .rkey = mr.rkey};
}

inline Slice at(uint64_t address, uint32_t length, const ibv_mr& mr) {
  return named({std::bit_cast<uint8_t*>(address), length}, mr);
}

inline bool holds(std::span<const uint8_t> bytes, const Slice& expected) {
  return std::ranges::equal(bytes, std::span(expected.data, expected.length));
}

inline ibv_wc_status status_of(const Connection& connection, ibv_wr_opcode opcode,
                               const Slice& local, const Slice& remote) {
  connection.requester.post({.opcode = opcode, .local = {local}, .remote = remote});
  return connection.requester.sends().next().status;
}

// Writes fresh bytes to `target`, and finds them in `bytes`.
inline testing::AssertionResult write_lands(const Connection& connection, const Slice& target,
                                            std::span<const uint8_t> bytes) {
  const Slice source = connection.requester.node().take(target.length);
  if (const ibv_wc_status status = status_of(connection, IBV_WR_RDMA_WRITE, source, target))
    return testing::AssertionFailure() << ibv_wc_status_str(status);
  return testing::AssertionResult(holds(bytes, source)) << "other bytes are there";
}

inline testing::AssertionResult write_lands(const Connection& connection, const Slice& target) {
  return write_lands(connection, target, {target.data, target.length});
}

// Reads `target`, and gets `bytes`.
inline testing::AssertionResult read_gives(const Connection& connection, const Slice& target,
                                           std::span<const uint8_t> bytes) {
  const Slice buffer = connection.requester.node().take(target.length);
  const ibv_wc_status status = status_of(connection, IBV_WR_RDMA_READ, buffer, target);
  buffer.accept_contents();
  if (status) return testing::AssertionFailure() << ibv_wc_status_str(status);
  return testing::AssertionResult(holds(bytes, buffer)) << "other bytes came";
}

}  // namespace verbs
