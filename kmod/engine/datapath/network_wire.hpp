// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The wire that makes RoCEv2 packets.
#pragma once

#include "engine/datapath/device_state.hpp"
#include "engine/transport/endpoint.hpp"
#include "engine/transport/icrc.hpp"

namespace hnsx::engine {

// What a QP keeps of its way to the network from turn to turn.
struct Egress : hnsx_flow, os::NonMovable {
  explicit Egress(Wakeable& qp) : hnsx_flow{}, client(qp) {}

  // Both drop the cached route if it no longer fits.
  void aim(const Path& next);
  void leave_from(const OwnAddress& from, u16 on_vlan);

  u8 refusals = 0;   // how many unreliable packets in a row this host has refused
  u8 gid_index = 0;  // of the cached route, as is the VLAN
  u16 vlan = 0;
  Path path{};  // of a connection, or of the last datagram
  TransmitSockets::Client client;
};

// Which of the device's own addresses a path lies between.
struct Ends {
  Ends(const GidTable& gids, u8 gid_index, u16 named_vlan, const Gid& destination)
      : Ends(gids, gids.at(gid_index), named_vlan, destination) {}
  Ends(const GidTable& gids, const OwnAddress* source, u16 named_vlan, const Gid& destination)
      : from(source),
        vlan(from ? from->vlan_for(named_vlan) : named_vlan),
        to(from ? gids.find(destination, from->location(), vlan) : nullptr) {}

  Recipient recipient() const {
    return to ? Recipient{to->vlan_for(vlan), to->index} : Recipient{vlan, {}};
  }

  const OwnAddress* from;  // null if the source address is gone
  u16 vlan;
  const OwnAddress* to;  // null unless the destination is our own, in that namespace and VRF
};

// Gathers packets of one size into a GSO batch, which leaves when the next packet does not fit.
class NetworkWire final : public Wire, os::NonMovable {
 public:
  // `destination` is null for a QP that keeps no state about its peer.
  NetworkWire(DeviceState& device, Egress& egress, const Ends& ends, Endpoint& endpoint,
              Destination* destination)
      : Wire(runs_for(endpoint)),
        device_(device),
        egress_(egress),
        path_(egress.path),
        ends_(ends),
        endpoint_(endpoint),
        destination_(destination),
        reliable_(is_reliable(endpoint.service)) {}

  bool has_drained() override;
  bool send(const Header& header, Cursor& payload) override;

  // Sends what has been gathered. Must follow the last send. Gives the time at which to try a
  // refused packet again, or 0.
  u64 finish();
  // Whether it has sent what later packets must not overtake. An ACK may be overtaken.
  bool needs_order() const { return needs_order_; }

 private:
  // Any other packet may need the QP's attention before the next.
  static Runs runs_for(const Endpoint& endpoint) {
    const u32 mtu = endpoint.settings.mtu;
    return {is_reliable(endpoint.service) ? kLongestRun : mtu, mtu, mtu};
  }

  bool reserve() override;
  void send_run(const Header& run, Cursor& payload);
  bool send_packet(const Header& header, Cursor& payload);
  Ecn ecn_for(const Header& header) const;
  std::span<u8> room_in_batch(const Header& header, u32 size);
  u32 batch_limit() const;
  std::span<u8> start_batch(const Header& header, u32 size);
  hnsx_tx_result flush();
  hnsx_tx_result send_batch();
  hnsx_tx_result transmit(sk_buff* frame);
  void count_failure(hw::Counter cause, hw::Reason reason, u32 packets = 1);
  bool accept(hnsx_tx_result result, u32 size);

  DeviceState& device_;
  Egress& egress_;
  const Path& path_;
  const Ends& ends_;
  Endpoint& endpoint_;
  Destination* const destination_;
  const bool reliable_;

  std::optional<hnsx_sender> sender_;
  bool congested_ = false;
  bool needs_order_ = false;
  HostQueueMonitor::Load load_{};
  TurnTotals totals_{};
  u64 retry_at_ = 0;

  sk_buff* batch_ = nullptr;
  std::span<u8> outer_;
  Icrc icrc_;
  u32 first_size_ = 0;
  u32 packets_ = 0;
  u32 bytes_ = 0;  // that they will have as packets
  u32 limit_ = 0;  // of packets; 0 until a second one asks
  Ecn ecn_ = Ecn::NotCapable;
};

}  // namespace hnsx::engine
