// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The device's own addresses. Readers are RCU readers; writers hold the command lock.
#pragma once

#include <atomic>

#include "engine/common/command_context.hpp"
#include "engine/common/limits.hpp"
#include "engine/net/port.h"
#include "hw/gmv.hpp"
#include "os/rcu.hpp"

namespace hnsx::engine {

class OwnAddress : public hnsx_rcu_head, os::NonMovable {
 public:
  // hip08's entries have no VLAN: each QP and datagram names its own.
  static constexpr u16 kAnyVlan = 0xffff;

  OwnAddress(u8 at, const Gid& address, u16 on_vlan) : gid(address), vlan(on_vlan), index(at) {}
  ~OwnAddress();

  u16 vlan_for(u16 named) const { return vlan == kAnyVlan ? named : vlan; }
  const hnsx_interface* interface() const { return interface_; }
  // All zero without an interface.
  hnsx_location location() const;
  // Whether the host takes a packet there for this address. Like a socket, it serves every netdev
  // of its namespace and VRF, unless it is link-local.
  bool serves(const hnsx_location& there) const;

  const Gid gid;
  const u16 vlan;
  const u8 index;

 private:
  friend class GidTable;

  static constexpr hnsx_location kNowhere{};

  std::atomic<bool> removed_{false};
  hnsx_interface* interface_ = nullptr;  // null if the driver has named none, as for a card
  const hnsx_location* location_ = &kNowhere;
  std::atomic<OwnAddress*> next_{nullptr};
};

// A RoCEv1 address is accepted, and never works.
constexpr Gid usable_gid(const Gid& gid, hw::GidType type) {
  return type == hw::GidType::RoceV1 ? Gid{} : gid;
}

class GidTable : os::NonMovable {
 public:
  struct Netdev {
    u64 netns;
    u32 ifindex;  // 0 for none
  };

  GidTable(CommandContext& context, hnsx_port* port) : context_(context), port_(port) {}
  ~GidTable() { clear(); }

  // The zero GID empties the entry. False if the address cannot work, or memory is short.
  bool set(u8 index, const Gid& gid, u16 vlan, Netdev netdev = {});
  void clear();

  // The core keeps an index empty while a QP or an AH still uses it, so an address that comes back
  // gets another. The old index then leads to the new one.
  const OwnAddress* at(u8 index) const;

  // An entry with this GID that serves that location: one on the same netdev and VLAN, if any.
  const OwnAddress* find(const Gid& gid, const hnsx_location& there, u16 vlan) const;
  // The same, for a packet from the network.
  const OwnAddress* find(const Gid& gid, const hnsx_ingress& ingress) const;

 private:
  static u8 bucket_of(const Gid& gid) { return gid[12] ^ gid[13] ^ gid[14] ^ gid[15]; }

  void remove(u8 index);
  void replace(u8 index, OwnAddress* address);

  CommandContext& context_;
  hnsx_port* const port_;
  std::array<std::atomic<OwnAddress*>, kMaxGids> entries_{};  // removed ones too
  std::array<std::atomic<OwnAddress*>, 256> buckets_{};
};

}  // namespace hnsx::engine
