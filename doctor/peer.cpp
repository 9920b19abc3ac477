// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The way to a peer: the route, how large a packet gets there, and whether RoCE does.
#include <poll.h>
#include <rdma/rdma_cma.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "checks.hpp"

// It needs the types of those above.
#include <linux/errqueue.h>

namespace hnsx::doctor {
namespace {

// traceroute's first port, on which nothing listens. The ICMP error is the answer.
constexpr u16 kProbePort = 33434;
constexpr u32 kSmallestPathMtu = 256;
// Longer than ARP takes to give up, and than the connection manager waits before it tries again.
constexpr int kPatienceMs = 5000;

bool becomes_readable(int fd, int timeout_ms) {
  pollfd wanted{.fd = fd, .events = POLLIN};
  return poll(&wanted, 1, timeout_ms) > 0;
}

class Probe {
 public:
  Probe(const std::optional<Address>& source, const Address& peer)
      : is_ipv4_(peer.family() == AF_INET),
        fd_(socket(peer.family(), SOCK_DGRAM | SOCK_CLOEXEC, 0)) {
    // Never fragmented, and sent whatever path MTU the kernel has learnt.
    set(IP_MTU_DISCOVER, IPV6_MTU_DISCOVER, IP_PMTUDISC_PROBE);
    set(IP_RECVERR, IPV6_RECVERR, 1);
    sockaddr_storage from = source.value_or(peer).with_port(0), to = peer.with_port(kProbePort);
    if (fd_ < 0 || (source && bind(fd_, generic(from), sizeof(from)) != 0) ||
        connect(fd_, generic(to), sizeof(to)) != 0)
      error_ = errno;
  }
  Probe(const Probe&) = delete;
  Probe& operator=(const Probe&) = delete;
  ~Probe() { close(fd_); }

  // Why there is no route, or 0.
  int error() const { return error_; }

  Address source() const {
    sockaddr_storage name{};
    socklen_t size = sizeof(name);
    getsockname(fd_, generic(name), &size);
    return Address::of(name);
  }

  u32 route_mtu() const {
    int mtu = 0;
    socklen_t size = sizeof(mtu);
    getsockopt(fd_, level(), is_ipv4_ ? IP_MTU : IPV6_MTU, &mtu, &size);
    return mtu;
  }

  // Gives 0 if a packet of that size has reached the peer, or else an errno.
  int send_packet(u32 bytes, int timeout_ms) const {
    const std::vector<u8> payload(bytes - (is_ipv4_ ? 28 : 48));
    while (take_error() != ETIMEDOUT) {
    }
    if (send(fd_, payload.data(), payload.size(), 0) < 0) return errno;
    becomes_readable(fd_, timeout_ms);
    const int error = take_error();
    return error == ECONNREFUSED ? 0 : error;
  }

 private:
  int level() const { return is_ipv4_ ? IPPROTO_IP : IPPROTO_IPV6; }
  void set(int ipv4_option, int ipv6_option, int value) const {
    setsockopt(fd_, level(), is_ipv4_ ? ipv4_option : ipv6_option, &value, sizeof(value));
  }

  int take_error() const {
    alignas(cmsghdr) char control[CMSG_SPACE(sizeof(sock_extended_err) + sizeof(sockaddr_in6))];
    msghdr message{.msg_control = control, .msg_controllen = sizeof(control)};
    if (recvmsg(fd_, &message, MSG_ERRQUEUE | MSG_DONTWAIT) < 0 || !CMSG_FIRSTHDR(&message))
      return ETIMEDOUT;
    return static_cast<int>(
        reinterpret_cast<const sock_extended_err*>(CMSG_DATA(CMSG_FIRSTHDR(&message)))->ee_errno);
  }

  const bool is_ipv4_;
  const int fd_;
  int error_ = 0;
};

std::optional<Address> choose_source(const Device& device, const Address& peer) {
  const Gid preferred = source_for(peer).value_or(Address{}).gid;
  auto found = std::ranges::find(device.addresses, preferred, &Address::gid);
  if (found == device.addresses.end())
    found = std::ranges::find_if(device.addresses, [&](const Address& own) {
      return own.family() == peer.family() && is_link_local(own.gid) == is_link_local(peer.gid);
    });
  return found == device.addresses.end() ? std::nullopt : std::optional(*found);
}

// A host answers about one probe a second, after its first few.
void check_path_mtu(Report& report, const Probe& probe, const Device& device, const Address& peer) {
  constexpr int kTries = 2, kGapMs = 1100;
  const u32 route_mtu = probe.route_mtu();
  const auto passes = [&](u32 path_mtu) {
    const u32 bytes = path_mtu + headers_for(peer);
    int error = ETIMEDOUT;
    for (int tries = 0; tries < kTries && error == ETIMEDOUT && bytes <= route_mtu; tries++)
      error = probe.send_packet(bytes, kGapMs);
    return error == 0;
  };
  u32 mtu = device.active_mtu;
  while (mtu >= kSmallestPathMtu && !passes(mtu)) mtu /= 2;
  if (mtu == device.active_mtu)
    return report.ok("path_mtu", text("packets of the active MTU, ", mtu, ", reach the peer"));

  const bool is_route = 2 * std::max(mtu, kSmallestPathMtu / 2) + headers_for(peer) > route_mtu;
  report.fault(
      "path_mtu",
      text("the active MTU is ", device.active_mtu, ", but ",
           is_route ? text("the route, with its MTU of ", route_mtu, ",") : "a hop on the way",
           " carries ", mtu < kSmallestPathMtu ? "no path MTU" : text("a path MTU of only ", mtu)),
      "Raise the MTU along the way, then run ip route flush cache. Or lower this interface's, so "
      "that programs choose less.");
}

// Gives the next event of the connection manager, or nothing if none comes.
std::optional<rdma_cm_event_type> next_event(rdma_event_channel& channel) {
  rdma_cm_event* event = nullptr;
  if (!becomes_readable(channel.fd, kPatienceMs) || rdma_get_cm_event(&channel, &event) != 0)
    return {};
  const rdma_cm_event_type type = event->event;
  rdma_ack_cm_event(event);
  return type;
}

// Nothing can listen on port 0, so any RoCE device rejects a request for it.
void check_roce(Report& report, const Device& device, const Address& source, const Address& peer,
                bool is_up) {
  const std::unique_ptr<rdma_event_channel, decltype(&rdma_destroy_event_channel)> channel(
      rdma_create_event_channel(), rdma_destroy_event_channel);
  rdma_cm_id* made = nullptr;
  if (channel) rdma_create_id(channel.get(), &made, nullptr, RDMA_PS_TCP);
  const std::unique_ptr<rdma_cm_id, decltype(&rdma_destroy_id)> id(made, rdma_destroy_id);

  sockaddr_storage from = source.with_port(0), to = peer.with_port(0);
  rdma_conn_param request{.qp_num = 0xffffff};
  if (!id || rdma_resolve_addr(id.get(), generic(from), generic(to), kPatienceMs) != 0 ||
      next_event(*channel) != RDMA_CM_EVENT_ADDR_RESOLVED ||
      device.name != ibv_get_device_name(id->verbs->device) ||
      rdma_resolve_route(id.get(), kPatienceMs) != 0 ||
      next_event(*channel) != RDMA_CM_EVENT_ROUTE_RESOLVED || rdma_connect(id.get(), &request) != 0)
    return report.warn("roce",
                       "not tried, since rdma_cm finds no way to the peer through this device",
                       "Plain verbs may still work. On lo, tun and WireGuard, rdma_cm does not.");

  if (next_event(*channel) == RDMA_CM_EVENT_REJECTED)
    return report.ok("roce", "the peer's RDMA device answers");
  report.fault("roce",
               is_up ? "the peer's host answers, but not on UDP port 4791: a firewall drops that, "
                       "or the host has no RDMA device for this address"
                     : "the peer does not answer: it is down, or a firewall drops UDP port 4791",
               "Allow UDP port 4791 in both directions, on both hosts and between them. Run "
               "hnsx-doctor on the peer.");
}

}  // namespace

std::optional<Address> source_for(const Address& peer) {
  const Probe probe({}, peer);
  return probe.error() == 0 ? std::optional(probe.source()) : std::nullopt;
}

void check_peer(Report& report, const Device& device, Address peer) {
  if (std::ranges::count(device.addresses, peer.gid, &Address::gid) != 0)
    return report.ok("route", text(peer.text(), " is the device's own address"));
  const std::optional<Address> source = choose_source(device, peer);
  if (!source)
    return report.fault(
        "route", text("the device has no GID here from which ", peer.text(), " can be reached"),
        "Give its interface an address of the peer's kind, in this network namespace.");
  if (peer.ifindex == 0) peer.ifindex = source->ifindex;

  const std::string way = text("from ", source->text(), " to ", peer.text());
  const Probe probe(source, peer);
  if (probe.error() != 0)
    return report.fault("route", text("there is none ", way, ": ", std::strerror(probe.error())),
                        "Check the peer's address, or add a route.");
  const int error = probe.send_packet(headers_for(peer), kPatienceMs);
  if (error == EHOSTUNREACH || error == ENETUNREACH)
    report.fault(
        "route",
        text("there is one ", way, ", but no host has that address, or a router refuses it"),
        "Check the peer's address, that its interface is up, and the routers between.");
  else
    report.ok("route", way);

  if (error == 0)
    check_path_mtu(report, probe, device, peer);
  else
    report.warn("path_mtu", "not measured, since probes get no answer from the peer",
                text("Try ping -M do -s ", device.active_mtu + 40, " ", peer.text(), "."));
  check_roce(report, device, *source, peer, error == 0);
}

}  // namespace hnsx::doctor
