// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Sends RoCEv2 packets over IPv4 from a raw socket, with no help from the engine's code.
#pragma once

#include <functional>

#include "support/node.hpp"

namespace verbs {

void append_big_endian(Bytes& bytes, uint64_t value, size_t size);

struct Forged {
  uint8_t opcode = 0;
  uint32_t qpn = 0;
  uint32_t psn = 0;
  Bytes body{};  // all between the BTH and the padding
  bool migrated = true;
  uint16_t pkey = 0xffff;
  uint8_t congestion_marks = 0;
  uint8_t type_of_service = 0;
  uint8_t time_to_live = 64;
  uint16_t ip_id = 1;  // the kernel would replace 0
};

// FORGER_NETNS names the network namespace of `from`, if the process is in another.
class Forger {
 public:
  Forger(const Node& from, const Node& to);
  Forger(const Forger&) = delete;
  Forger& operator=(const Forger&) = delete;
  ~Forger();

  // `damage` gets the bytes from the BTH to the ICRC, once that has been computed.
  void send(const Forged& packet, const std::function<void(Bytes&)>& damage = {}) const;

 private:
  Bytes outer_headers(const Forged& packet, size_t transport_size) const;

  uint32_t source_;
  uint32_t destination_;
  int socket_;
};

}  // namespace verbs
