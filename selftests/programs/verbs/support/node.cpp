// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "support/node.hpp"

#include <netinet/in.h>
#include <unistd.h>

#include <bit>
#include <filesystem>
#include <fstream>
#include <thread>

#include "support/wait.hpp"

namespace verbs {
namespace {

constexpr size_t kMemorySize = 256 << 10;

bool is_ipv4(const ibv_gid& gid) {
  const auto address = std::bit_cast<in6_addr>(gid);
  return IN6_IS_ADDR_V4MAPPED(&address);
}

Handle<ibv_context> open_device(const std::string& name, const hnsxdv_context_attr* direct) {
  const auto list = own(ibv_get_device_list(nullptr), "list of devices");
  ibv_device** device = list.get();
  while (*device && name != ibv_get_device_name(*device)) ++device;
  errno = ENODEV;
  require_created(*device, name.c_str());
  return own(direct ? hnsxdv_open_device(*device, direct) : ibv_open_device(*device), name.c_str());
}

void find_gid(ibv_context* context, const DeviceChoice& choice, ibv_gid_entry& gid) {
  ibv_port_attr port{};
  ASSERT_EQ(ibv_query_port(context, kPort, &port), 0);
  ASSERT_GE(port.active_mtu, choice.least_mtu) << "raise the MTU of the netdev of " << choice.name;

  for (uint32_t index = 0; index < static_cast<uint32_t>(port.gid_tbl_len); ++index) {
    if (ibv_query_gid_ex(context, kPort, index, &gid, 0) != 0) continue;
    if (gid.gid_type != IBV_GID_TYPE_ROCE_V2) continue;
    if (choice.gid_index ? index == *choice.gid_index : is_ipv4(gid.gid)) return;
  }
  FAIL() << choice.name << " has no such RoCEv2 GID";
}

}  // namespace

Node::Node(const DeviceChoice& choice, const hnsxdv_context_attr* direct)
    : context_(open_device(choice.name, direct)),
      gid_{},
      pd_(own(ibv_alloc_pd(context()), "PD")),
      memory_(pd(), kMemorySize) {
  find_gid(context(), choice, gid_);
}

Node::Node(const Imported& from)
    : context_(own(ibv_import_device(dup(from.owner.context()->cmd_fd)), "imported device")),
      gid_(from.owner.gid_),
      pd_(ibv_import_pd(context(), from.owner.pd()->handle), ibv_unimport_pd),
      memory_(pd(), kMemorySize) {}

bool Node::uses_ipv4() const { return is_ipv4(gid()); }

ibv_device_attr Node::limits() const {
  ibv_device_attr limits{};
  EXPECT_EQ(ibv_query_device(context(), &limits), 0);
  return limits;
}

Counters Node::counters() const {
  const auto directory =
      std::filesystem::path(context_->device->ibdev_path) / "ports/1/hw_counters";
  // Even with no lifespan, the kernel answers from its cache until the next tick.
  std::ofstream(directory / "lifespan") << 0;
  std::this_thread::sleep_for(std::chrono::milliseconds(11));
  Counters counters;
  for (const auto& file : std::filesystem::directory_iterator(directory))
    std::ifstream(file.path()) >> counters[file.path().filename()];
  return counters;
}

ibv_ah_attr Node::route_to(const Node& peer) const {
  ibv_ah_attr route{};
  route.is_global = 1;
  route.port_num = kPort;
  route.grh.dgid = peer.gid();
  route.grh.sgid_index = static_cast<uint8_t>(gid_.gid_index);
  route.grh.hop_limit = kHopLimit;
  route.grh.traffic_class = kTrafficClass;
  return route;
}

ibv_async_event Node::read_event() const {
  ibv_async_event event{};
  const int status = ibv_get_async_event(context(), &event);
  EXPECT_EQ(status, 0);
  if (status == 0) ibv_ack_async_event(&event);
  return event;
}

testing::AssertionResult Node::raises(ibv_event_type type, const void* object) const {
  if (!becomes_readable(context_->async_fd)) {
    return testing::AssertionFailure() << "no event '" << ibv_event_type_str(type) << "'";
  }
  const ibv_async_event event = read_event();
  const auto* const element = std::bit_cast<const void*>(event.element);
  if (event.event_type == type && element == object) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << "event '" << ibv_event_type_str(event.event_type) << "' on " << element << ", not '"
         << ibv_event_type_str(type) << "' on " << object;
}

testing::AssertionResult Node::raises_nothing() const {
  if (!becomes_readable(context_->async_fd, kQuietPeriod)) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << "event '" << ibv_event_type_str(read_event().event_type) << "'";
}

}  // namespace verbs
