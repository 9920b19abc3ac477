// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Whether a program could open the device, and use its port.
#include <dlfcn.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "checks.hpp"

namespace hnsx::doctor {
namespace {

namespace fs = std::filesystem;

constexpr u8 kPort = 1;

// Gives 0, or why not.
int access_to(const fs::path& node) { return access(node.c_str(), R_OK | W_OK) == 0 ? 0 : errno; }

bool check_permissions(Report& report, const std::string& name) {
  constexpr const char* kAdvice =
      "Install rdma-core, whose udev rules open these files to all. Give a container "
      "/dev/infiniband.";
  const fs::path nodes = "/dev/infiniband";
  fs::path node;
  std::error_code no_uverbs;
  for (const fs::directory_entry& entry :
       fs::directory_iterator("/sys/class/infiniband_verbs", no_uverbs))
    if (first_line_of(entry.path() / "ibdev") == name) node = nodes / entry.path().filename();
  if (node.empty()) {
    report.fault("permissions", "the device has no uverbs file", "Run modprobe ib_uverbs.");
    return false;
  }
  if (const int error = access_to(node)) {
    report.fault("permissions", text(node.string(), ": ", std::strerror(error)), kAdvice);
    return false;
  }

  if (const int error = access_to(nodes / "rdma_cm"))
    report.warn(
        "permissions", text("programs cannot use /dev/infiniband/rdma_cm: ", std::strerror(error)),
        error == ENOENT ? "Run modprobe rdma_ucm. Give a container /dev/infiniband." : kAdvice);
  else
    report.ok("permissions", text(node.string(), " and rdma_cm can be opened"));
  return true;
}

// The release is in the name of the library's file.
std::string libibverbs_file() {
  Dl_info library{};
  std::error_code gone;
  dladdr(dlsym(RTLD_DEFAULT, "ibv_get_device_list"), &library);
  return fs::canonical(library.dli_fname ? library.dli_fname : "", gone).filename();
}

void explain_unlisted(Report& report) {
  if (dlopen("libhnsx.so.1", RTLD_NOW | RTLD_NOLOAD))
    return report.fault(
        "provider",
        text("it is loaded, but does not go with ", libibverbs_file(), ", or with the modules"),
        "Upgrade the provider and the modules together, to a release that knows this rdma-core.");
  report.fault("provider", text(libibverbs_file(), " has not loaded it"),
               "Install libhnsx1, in a container too. libibverbs needs its hnsx.driver in "
               "/etc/libibverbs.d.");
}

bool check_provider(Report& report, Device& device) {
  const std::unique_ptr<ibv_device*[], decltype(&ibv_free_device_list)> list(
      ibv_get_device_list(nullptr), ibv_free_device_list);
  ibv_device** each = list.get();
  while (each && *each && device.name != ibv_get_device_name(*each)) each++;
  if (!each || !*each) {
    explain_unlisted(report);
    return false;
  }

  device.context.reset(ibv_open_device(*each));
  if (device.context)
    report.ok("provider", text("works with ", libibverbs_file()));
  else
    report.fault("provider", text("the device does not open: ", std::strerror(errno)),
                 "Opening pins a page, so see the memlock limit. Otherwise see the kernel log.");
  return device.context != nullptr;
}

// A GID of another namespace may have the index of one of this namespace's interfaces.
std::vector<Address> addresses_of_this_namespace() {
  std::vector<Address> addresses;
  ifaddrs* first = nullptr;
  getifaddrs(&first);
  for (const ifaddrs* each = first; each; each = each->ifa_next) {
    const int family = each->ifa_addr ? each->ifa_addr->sa_family : AF_UNSPEC;
    if (family != AF_INET && family != AF_INET6) continue;
    sockaddr_storage storage{};
    std::memcpy(&storage, each->ifa_addr,
                family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6));
    addresses.push_back({Address::of(storage).gid, if_nametoindex(each->ifa_name)});
  }
  freeifaddrs(first);
  return addresses;
}

void check_gids(Report& report, Device& device, const ibv_port_attr& port) {
  std::vector<ibv_gid_entry> entries(port.gid_tbl_len);
  entries.resize(std::max<ssize_t>(
      ibv_query_gid_table(device.context.get(), entries.data(), entries.size(), 0), 0));
  const std::vector<Address> here = addresses_of_this_namespace();
  std::string usable;
  size_t routable = 0;
  for (const ibv_gid_entry& entry : entries) {
    const Address address{gid_at(entry.gid.raw), entry.ndev_ifindex};
    if (entry.gid_type != IBV_GID_TYPE_ROCE_V2) continue;
    routable += !is_link_local(address.gid);
    if (std::ranges::find(here, address.gid, &Address::gid) == here.end()) continue;
    device.addresses.push_back(address);
    usable += text(usable.empty() ? "" : ", ", entry.gid_index, " is ", address.text());
  }

  if (entries.size() == static_cast<size_t>(port.gid_tbl_len))
    report.warn("gids", "the table is full, so further addresses get no GID",
                "Take addresses off the interface, or off those above it.");
  if (routable == 0)
    report.add({usable.empty() ? Severity::Fault : Severity::Warning, "gids",
                "the interface has no address, or only a link-local one",
                "Give it one, with ip address add."});
  else if (usable.empty())
    report.warn("gids", "all its addresses are in other network namespaces",
                "Run programs that use rdma_cm, and this one, there.");
  else
    report.ok("gids", usable);
}

void check_mtu(Report& report, Device& device, const ibv_port_attr& port) {
  device.active_mtu = 128U << port.active_mtu;
  for (const Address& address : device.addresses) {
    char name[IF_NAMESIZE];
    if (!if_indextoname(address.ifindex, name)) continue;
    const u32 mtu =
        std::strtoul(first_line_of(fs::path("/sys/class/net") / name / "mtu").c_str(), nullptr, 10);
    if (mtu != 0 && mtu < device.active_mtu + headers_for(address))
      return report.warn("mtu",
                         text("the active MTU, ", device.active_mtu, ", is too large for ", name,
                              ", whose MTU is ", mtu),
                         "Raise that interface's MTU, or connect with a smaller path MTU.");
  }
  report.ok("mtu", text("path MTUs of up to ", device.active_mtu));
}

}  // namespace

std::optional<Device> check_device(Report& report, const std::string& name) {
  Device device{name};
  if (!check_permissions(report, name) || !check_provider(report, device)) return {};

  ibv_port_attr port{};
  if (const int error = ibv_query_port(device.context.get(), kPort, &port)) {
    report.fault("port", text("cannot be queried: ", std::strerror(error)), "See the kernel log.");
    return {};
  }
  constexpr u8 kDisabled = 3;
  if (port.state == IBV_PORT_ACTIVE)
    report.ok("port", "active");
  else if (port.phys_state == kDisabled)
    report.fault("port", "its interface is down",
                 "Run ip link set INTERFACE up. rdma link show names the interface.");
  else
    report.fault("port", "its interface has no carrier",
                 "Check the cable and the switch, or the other end of a veth.");
  check_gids(report, device, port);
  check_mtu(report, device, port);
  return device;
}

}  // namespace hnsx::doctor
