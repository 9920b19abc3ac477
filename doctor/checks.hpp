// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The checks. None changes anything.
#pragma once

#include <infiniband/verbs.h>

#include <chrono>
#include <filesystem>
#include <memory>

#include "address.hpp"
#include "report.hpp"

namespace hnsx::doctor {

inline const std::filesystem::path kDevices = "/sys/class/infiniband";

// A device that could be opened.
struct Device {
  std::string name;
  std::unique_ptr<ibv_context, decltype(&ibv_close_device)> context{nullptr, ibv_close_device};
  u32 active_mtu = 0;
  std::vector<Address> addresses;  // of its GIDs, those that this network namespace has
};

// host.cpp. The first is empty if the file cannot be read.
std::string first_line_of(const std::filesystem::path& file);
std::vector<std::string> find_hnsx_devices();
void check_modules(Report& report, bool has_devices);
void check_memlock(Report& report);

// device.cpp
std::optional<Device> check_device(Report& report, const std::string& name);

// failures.cpp
void check_failures(Report& report, const Device& device, std::chrono::seconds since);

// peer.cpp. The first is the address that the kernel would send from, if there is a route.
std::optional<Address> source_for(const Address& peer);
void check_peer(Report& report, const Device& device, Address peer);

}  // namespace hnsx::doctor
