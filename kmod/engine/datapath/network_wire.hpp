// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The wire that makes RoCEv2 packets.
#pragma once

#include "engine/datapath/device_state.hpp"
#include "engine/transport/frame.hpp"

namespace hnsx::engine {

// A QP's cached route. It follows the path that it was last aimed at.
class Flow : public hnsx_flow, os::NonMovable {
 public:
  Flow() : hnsx_flow{} {}
  ~Flow() { hnsx_flow_release(this); }

  void aim(const Path& path, const Mac& from, u16 on_vlan);
};

// Which of the device's own addresses a path lies between.
struct Ends {
  Ends(const GidTable& gids, u8 gid_index, u16 named_vlan, const Gid& destination)
      : from(gids.at(gid_index)),
        vlan(from ? from->vlan_for(named_vlan) : named_vlan),
        to(from ? gids.find(destination, vlan) : nullptr) {}

  u16 arrival_vlan() const { return to ? to->vlan_for(vlan) : vlan; }

  const OwnAddress* from;  // null if the source address is gone
  u16 vlan;
  const OwnAddress* to;  // null unless the destination is our own
};

// Gathers packets of one size into a GSO batch, which leaves when the next packet does not fit.
class NetworkWire final : public Wire, os::NonMovable {
 public:
  NetworkWire(DeviceState& device, Flow& flow, const Path& path, const Ends& ends)
      : device_(device), flow_(flow), path_(path), ends_(ends) {}

  void send(const Header& header, Cursor& payload) override;
  u32 longest_run(u32 mtu) const override { return mtu; }
  // Sends what has been gathered. Must follow the last send.
  void flush();

 private:
  std::span<u8> room_in_batch(const Header& header, u32 size);
  std::span<u8> start_batch(u32 size);
  bool transmit(sk_buff* frame);

  DeviceState& device_;
  Flow& flow_;
  const Path& path_;
  const Ends& ends_;

  sk_buff* batch_ = nullptr;
  std::span<u8> outer_;
  u32 first_size_ = 0;
  u32 packets_ = 0;
  u32 limit_ = 0;  // of packets; 0 until a second one asks
};

}  // namespace hnsx::engine
