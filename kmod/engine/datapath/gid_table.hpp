// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The device's own addresses. Readers are RCU readers; writers hold the command lock.
#pragma once

#include <atomic>

#include "engine/common/command_context.hpp"
#include "engine/common/limits.hpp"
#include "hw/gmv.hpp"
#include "os/rcu.hpp"

namespace hnsx::engine {

struct OwnAddress : hnsx_rcu_head {
  // hip08's entries have no VLAN: each QP and datagram names its own.
  static constexpr u16 kAnyVlan = 0xffff;

  u16 vlan_for(u16 named) const { return vlan == kAnyVlan ? named : vlan; }

  Gid gid;
  Mac mac;
  u16 vlan;
};

// A RoCEv1 address is accepted, and never works.
constexpr Gid usable_gid(const Gid& gid, hw::GidType type) {
  return type == hw::GidType::RoceV1 ? Gid{} : gid;
}

class GidTable : os::NonMovable {
 public:
  explicit GidTable(CommandContext& context) : context_(context) {}
  ~GidTable() { clear(); }

  // The zero GID empties the entry. False if memory is short.
  bool set(u8 index, const Gid& gid, const Mac& mac, u16 vlan);
  void clear();

  const OwnAddress* at(u8 index) const { return entries_[index].load(std::memory_order_acquire); }

  // An entry with this GID: the one on `vlan`, if there are several.
  const OwnAddress* find(const Gid& gid, u16 vlan) const;

 private:
  void replace(u8 index, OwnAddress* address);

  CommandContext& context_;
  std::array<std::atomic<OwnAddress*>, kMaxGids> entries_{};
  std::atomic<u32> used_{0};  // no entry from here on was ever set
};

}  // namespace hnsx::engine
