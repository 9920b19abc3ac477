// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "address.hpp"

#include <arpa/inet.h>
#include <netdb.h>

#include <cstring>

namespace hnsx::doctor {

std::optional<Address> Address::resolve(const std::string& name) {
  addrinfo* found = nullptr;
  if (getaddrinfo(name.c_str(), nullptr, nullptr, &found) != 0) return {};
  sockaddr_storage first{};
  std::memcpy(&first, found->ai_addr, found->ai_addrlen);
  freeaddrinfo(found);
  return of(first);
}

Address Address::of(const sockaddr_storage& socket_address) {
  if (socket_address.ss_family == AF_INET6) {
    const auto& ipv6 = reinterpret_cast<const sockaddr_in6&>(socket_address);
    return {gid_at(ipv6.sin6_addr.s6_addr), ipv6.sin6_scope_id};
  }
  Address address;
  address.gid[kIpv4InGid - 2] = address.gid[kIpv4InGid - 1] = 0xff;
  std::memcpy(&address.gid[kIpv4InGid],
              &reinterpret_cast<const sockaddr_in&>(socket_address).sin_addr, sizeof(in_addr));
  return address;
}

sockaddr_storage Address::with_port(u16 port) const {
  sockaddr_storage storage{.ss_family = static_cast<sa_family_t>(family())};
  if (family() == AF_INET) {
    auto& ipv4 = reinterpret_cast<sockaddr_in&>(storage);
    ipv4.sin_port = htons(port);
    std::memcpy(&ipv4.sin_addr, &gid[kIpv4InGid], sizeof(in_addr));
  } else {
    auto& ipv6 = reinterpret_cast<sockaddr_in6&>(storage);
    ipv6.sin6_port = htons(port);
    std::memcpy(&ipv6.sin6_addr, gid.data(), gid.size());
    if (is_link_local(gid)) ipv6.sin6_scope_id = ifindex;
  }
  return storage;
}

std::string Address::text() const {
  char buffer[INET6_ADDRSTRLEN];
  return inet_ntop(family(), &gid[is_ipv4(gid) ? kIpv4InGid : 0], buffer, sizeof(buffer));
}

}  // namespace hnsx::doctor
