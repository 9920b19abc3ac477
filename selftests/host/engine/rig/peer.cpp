// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "rig/peer.hpp"

#include <utility>

#include "os/timer.h"

namespace hnsx::test {

Peer::Peer(sim::Network& network, const Gid& address) : port_(network, address) {
  port_.receive = [this](Bytes& frame) {
    const std::optional<engine::Packet> packet = engine::parse_frame(frame);
    sim::require(packet && engine::icrc_matches(frame), "the engine sends only valid frames");
    arrivals_.push_back(
        {frame, packet->header, {packet->payload.begin(), packet->payload.end()}, hnsx_now()});
  };
}

Bytes Peer::frame_for(const Qp& qp, Header header, const Bytes& payload) const {
  const engine::Path path{address(), qp.device.address(), 0, 0xc000, 0, 64};
  header.dest_qpn = qp.qpn;
  header.length = payload.size();
  Bytes frame(engine::frame_size(path, header));
  std::ranges::copy(payload, engine::write_headers(frame, path, header).begin());
  engine::write_icrc(frame);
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
