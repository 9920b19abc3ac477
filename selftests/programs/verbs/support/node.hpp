// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// One side of a test: an open device, its address, a PD and some memory.
#pragma once

#include <infiniband/hnsxdv.h>

#include <map>

#include "support/memory.hpp"
#include "support/options.hpp"

namespace verbs {

inline constexpr uint8_t kPort = 1;
inline constexpr uint8_t kHopLimit = 61;
// The two ECN bits stay clear.
inline constexpr uint8_t kTrafficClass = 0x68;

using Counters = std::map<std::string, uint64_t>;

class Node {
 public:
  // With `direct`, the device is opened through hnsxdv_open_device.
  explicit Node(const DeviceChoice& choice, const hnsxdv_context_attr* direct = nullptr);
  // Shares the context and the PD of another, as a second process would.
  struct Imported {
    const Node& owner;
  };
  explicit Node(const Imported& from);

  ibv_context* context() const { return context_.get(); }
  ibv_pd* pd() const { return pd_.get(); }
  const ibv_gid& gid() const { return gid_.gid; }
  bool uses_ipv4() const;
  ibv_device_attr limits() const;
  Counters counters() const;
  ibv_ah_attr route_to(const Node& peer) const;

  Memory& memory() { return memory_; }
  Slice take(uint32_t length) { return memory_.take(length); }

  // The next asynchronous event is of this type, and about this QP, CQ or SRQ.
  testing::AssertionResult raises(ibv_event_type type, const void* object) const;
  testing::AssertionResult raises_nothing() const;

 private:
  ibv_async_event read_event() const;

  Handle<ibv_context> context_;
  ibv_gid_entry gid_;
  std::shared_ptr<ibv_pd> pd_;
  Memory memory_;
};

}  // namespace verbs
