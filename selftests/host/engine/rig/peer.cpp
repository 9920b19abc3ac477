// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "rig/peer.hpp"

#include <utility>

#include "engine/transport/icrc.hpp"
#include "os/timer.h"

namespace hnsx::test {

Peer::Peer(sim::Network& network, const Gid& address) : port_(network, address) {
  port_.receive = [this](Bytes& frame) {
    const engine::Frame parts(frame);
    const std::optional<engine::Packet> packet = engine::parse_frame(parts);
    sim::require(packet && engine::icrc_matches(parts), "the engine sends only valid frames");
    arrivals_.push_back(
        {frame, packet->header, {packet->payload.begin(), packet->payload.end()}, hnsx_now()});
  };
}

Bytes Peer::frame_for(const Qp& qp, Header header, const Bytes& payload) const {
  header.dest_qpn = qp.qpn;
  return frame_of(address(), qp.device.address(), header, payload);
}

Bytes frame_of(const Gid& from, const Gid& to, Header header, const Bytes& payload) {
  const engine::Path path{from, to, 0, 0xc000, static_cast<u8>(header.ecn), 64};
  header.length = payload.size();
  Bytes frame(engine::outer_size(path) + engine::inner_size(header));
  engine::write_outer(std::span(frame).first(engine::outer_size(path)), path,
                      engine::inner_size(header));
  const engine::Frame parts(frame);
  std::ranges::copy(payload, engine::write_inner(parts.inner, header).begin());
  engine::write_icrc(parts);
  return frame;
}

std::vector<Peer::Arrival> Peer::send_frame(const Qp& qp, const Bytes& frame) {
  port_.network.send(qp.device.address(), frame);
  return listen();
}

std::vector<Peer::Arrival> Peer::listen(u64 duration) {
  sim::run_for(duration);
  return std::exchange(arrivals_, {});
}

}  // namespace hnsx::test
