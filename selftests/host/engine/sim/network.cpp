// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sim/network.hpp"

#include <zlib.h>

#include "engine/net/crc.h"
#include "engine/net/port.h"
#include "os/memory.hpp"

struct sk_buff {
  hnsx::Bytes bytes;
};

namespace hnsx::sim {

void Network::send(const Gid& destination, Bytes frame) {
  const auto found = ports_.find(destination);
  if (found == ports_.end() || happens(faults.loss)) return;
  if (happens(faults.corruption)) frame[random_() % frame.size()] ^= 1 << random_() % 8;

  hnsx_port* port = found->second;
  for (u32 copies = happens(faults.duplication) ? 2 : 1; copies > 0; copies--) {
    const u64 detour = happens(faults.reordering) ? random_() % (10 * kLatency) : 0;
    const auto arrive = [port, frame]() mutable {
      if (port->receive) port->receive(frame);
    };
    after(kLatency + detour, arrive, port);
  }
}

}  // namespace hnsx::sim

using namespace hnsx;

namespace {

bool forward(sim::Network& network, const Gid& destination, sk_buff* frame) {
  network.send(destination, std::move(frame->bytes));
  hnsx_frame_free(frame);
  return true;
}

}  // namespace

hnsx_port::hnsx_port(sim::Network& attached_to, const Gid& own_address)
    : network(attached_to), address(own_address) {
  network.ports_[address] = this;
}

hnsx_port::~hnsx_port() {
  network.ports_.erase(address);
  sim::cancel_events_of(this);
}

sk_buff* hnsx_frame_alloc(u32 length, u8** bytes) {
  constexpr u8 kStale = 0xa5;  // the kernel does not clear a frame either
  auto frame = os::make_atomic<sk_buff>(sk_buff{Bytes(length, kStale)});
  if (frame) *bytes = frame->bytes.data();
  return frame.release();
}

void hnsx_frame_free(sk_buff* frame) { os::Delete{}(frame); }

void hnsx_flow_release(hnsx_flow* /*flow*/) {}

bool hnsx_port_transmit(hnsx_port* port, hnsx_flow* flow, sk_buff* frame) {
  return forward(port->network, std::bit_cast<Gid>(flow->destination), frame);
}

bool hnsx_port_loop(hnsx_port* port, sk_buff* frame, u16 /*vlan*/) {
  return forward(port->network, port->address, frame);
}

u32 hnsx_crc32(u32 crc, const u8* bytes, u32 length) { return ~crc32(~crc, bytes, length); }
