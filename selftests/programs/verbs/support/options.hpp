// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The command line.
#pragma once

#include <infiniband/verbs.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace verbs {

struct DeviceChoice {
  std::string name;
  std::optional<uint32_t> gid_index;
  ibv_mtu least_mtu = IBV_MTU_4096;
};

// What a test's memory is, and how it is registered.
enum class MemoryKind : uint8_t {
  Pinned,
  Private,   // anonymous, and paged on demand
  Shared,    // a file's, and paged on demand
  Implicit,  // anonymous, under a key for the whole address space
  Dmabuf,
};

struct Options {
  DeviceChoice local;
  DeviceChoice remote;
  uint64_t seed = 1;
  uint8_t ack_timeout = 17;
  MemoryKind memory = MemoryKind::Pinned;
  bool disturb = false;
};

// Says on standard error what is wrong, if anything is.
bool parse_options(const std::vector<std::string_view>& arguments);
const Options& options();

}  // namespace verbs
