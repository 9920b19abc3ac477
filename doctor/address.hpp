// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// An IP address, as a GID and as sockets take it.
#pragma once

#include <netinet/in.h>

#include <optional>
#include <string>

#include "hw/types.hpp"

namespace hnsx::doctor {

struct Address {
  // Of a number or a host's name.
  static std::optional<Address> resolve(const std::string& name);
  static Address of(const sockaddr_storage& socket_address);

  int family() const { return is_ipv4(gid) ? AF_INET : AF_INET6; }
  sockaddr_storage with_port(u16 port) const;
  std::string text() const;

  Gid gid{};
  u32 ifindex = 0;
};

// The most that a packet has besides its payload: IP, UDP, BTH, XRCETH, RETH, immediate and ICRC.
inline u32 headers_for(const Address& address) {
  return (is_ipv4(address.gid) ? 20 : 40) + 8 + 12 + 4 + 16 + 4 + 4;
}

inline sockaddr* generic(sockaddr_storage& address) {
  return reinterpret_cast<sockaddr*>(&address);
}

}  // namespace hnsx::doctor
