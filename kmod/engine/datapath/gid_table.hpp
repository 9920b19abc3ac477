// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The device's own addresses. Readers are RCU readers; writers hold the command lock.
#pragma once

#include <atomic>

#include "engine/common/command_context.hpp"
#include "engine/common/limits.hpp"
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

class GidTable : os::NonMovable {
 public:
  explicit GidTable(CommandContext& context) : context_(context) {}
  ~GidTable() { clear(); }

  // The zero GID empties the entry. False if memory is short.
  bool set(u8 index, const Gid& gid, const Mac& mac, u16 vlan);
  // As hip08 has them: one MAC, set apart, for all the GIDs.
  bool set_gid(u8 index, const Gid& gid) {
    return set(index, gid, port_mac_, OwnAddress::kAnyVlan);
  }
  bool set_port_mac(const Mac& mac);
  void clear();

  const OwnAddress* at(u8 index) const { return entries_[index].load(std::memory_order_acquire); }

  // An entry with this GID: the one on `vlan`, if there are several.
  const OwnAddress* find(const Gid& gid, u16 vlan) const;

 private:
  void replace(u8 index, OwnAddress* address);

  CommandContext& context_;
  std::array<std::atomic<OwnAddress*>, kMaxGids> entries_{};
  Mac port_mac_{};
  std::atomic<u32> used_{0};  // no entry from here on was ever set
};

}  // namespace hnsx::engine
