// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A host that sends whatever packets it is told to, and keeps those that reach it.
#pragma once

#include "engine/transport/frame.hpp"
#include "rig/qp.hpp"

namespace hnsx::test {

using engine::Header;
using engine::NakCode;
using engine::Operation;

Bytes frame_of(const Gid& from, const Gid& to, Header header, const Bytes& payload = {});

class Peer {
 public:
  static constexpr u32 kQpn = 0x11;

  struct Arrival {
    Bytes frame;
    Header header;
    Bytes payload;
    u64 time;
  };

  Peer(sim::Network& network, const Gid& address);

  const Gid& address() const { return port_.address; }
  Bytes frame_for(const Qp& qp, Header header, const Bytes& payload = {}) const;
  // Gives what came back before any timer could run out.
  std::vector<Arrival> send_frame(const Qp& qp, const Bytes& frame);
  std::vector<Arrival> send(const Qp& qp, const Header& header, const Bytes& payload = {}) {
    return send_frame(qp, frame_for(qp, header, payload));
  }
  // Waits, and gives what came since the last call.
  std::vector<Arrival> listen(u64 duration = 200 * sim::kMicrosecond);

 private:
  hnsx_port port_;
  std::vector<Arrival> arrivals_;
};

}  // namespace hnsx::test
