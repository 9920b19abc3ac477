// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "support/options.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <iostream>

namespace verbs {
namespace {

constexpr uint8_t kMaxAckTimeout = 31;

Options parsed;

template <class Number>
bool parse_number(std::string_view text, Number& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end();
}

bool parse_device(std::string_view text, DeviceChoice& device) {
  const size_t colon = text.find(':');
  device = {std::string(text.substr(0, colon)), std::nullopt};
  return colon == text.npos || parse_number(text.substr(colon + 1), device.gid_index.emplace());
}

bool parse_memory(std::string_view text, MemoryKind& kind) {
  constexpr std::array<std::string_view, 5> kNames{"pinned", "private", "shared", "implicit",
                                                   "dmabuf"};
  const auto* const name = std::ranges::find(kNames, text);
  kind = static_cast<MemoryKind>(name - kNames.begin());
  return name != kNames.end();
}

bool parse_option(std::string_view argument) {
  if (argument == "--disturb") return parsed.disturb = true;
  const size_t equals = argument.find('=');
  if (equals == argument.npos) return false;
  const std::string_view name = argument.substr(0, equals);
  const std::string_view value = argument.substr(equals + 1);

  if (name == "--local") return parse_device(value, parsed.local);
  if (name == "--remote") return parse_device(value, parsed.remote);
  if (name == "--memory") return parse_memory(value, parsed.memory);
  if (name == "--seed") return parse_number(value, parsed.seed);
  return name == "--ack-timeout" && parse_number(value, parsed.ack_timeout) &&
         parsed.ack_timeout <= kMaxAckTimeout;
}

}  // namespace

bool parse_options(const std::vector<std::string_view>& arguments) {
  for (const std::string_view argument : arguments) {
    if (parse_option(argument)) continue;
    std::cerr << "error: cannot use '" << argument << "'\n";
    return false;
  }
  if (!parsed.local.name.empty() && !parsed.remote.name.empty()) return true;
  std::cerr << "error: both --local and --remote are needed\n";
  return false;
}

const Options& options() { return parsed; }

}  // namespace verbs
