// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// hnsx-doctor: checks a host's hnsx devices, and says why QPs have failed. See hnsx-doctor(1).
#include <getopt.h>
#include <strings.h>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <span>

#include "checks.hpp"

namespace hnsx::doctor {
namespace {

constexpr int kFoundFault = 1, kBadUsage = 2;
constexpr const char* kUsage = R"(usage: hnsx-doctor [--json] [--since TIME] [DEVICE] [PEER]
Checks the hnsx devices, or one of them, and lists the QPs that have failed lately.
With the address or name of a PEER, it also checks the way there. It changes nothing.

  --json        print the findings as JSON
  --since TIME  how far back to look, as in 30s, 10m or 2h (default: 10m)

The exit status is 1 if there is a fault, and 2 if the arguments are wrong.
)";

struct Request {
  bool json = false;
  std::chrono::seconds since = std::chrono::minutes(10);
  std::vector<std::string> devices = find_hnsx_devices();
  std::optional<Address> peer;
};

[[noreturn]] void refuse(const std::string& message) {
  std::fprintf(stderr, "hnsx-doctor: %s\n", message.c_str());
  std::exit(kBadUsage);
}

std::string without_spaces(std::string word) {
  std::erase_if(word, [](u8 byte) { return std::isspace(byte); });
  return word;
}

std::chrono::seconds parse_time(const std::string& typed) {
  constexpr std::pair<const char*, u32> kUnits[] = {
      {"", 1}, {"s", 1}, {"sec", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}};
  const std::string word = without_spaces(typed);
  u16 count = 0;
  const auto [unit, error] = std::from_chars(word.data(), word.data() + word.size(), count);
  for (const auto& [name, seconds] : kUnits)
    if (error == std::errc{} && strcasecmp(unit, name) == 0)
      return std::chrono::seconds(u64{count} * seconds);
  refuse(text("--since '", typed, "' is not a whole number up to 65535, followed by s, m, h or d"));
}

// It may be written as rdma(8) writes a link, with its port.
bool choose_device(Request& request, std::string name) {
  if (name.ends_with("/1")) name.resize(name.size() - 2);
  auto found = std::ranges::find(request.devices, name);
  if (found == request.devices.end())
    found = std::ranges::find_if(request.devices, [&](const std::string& each) {
      return strcasecmp(each.c_str(), name.c_str()) == 0;
    });
  if (found == request.devices.end()) return false;
  request.devices = {std::string(*found)};
  return true;
}

void take_operands(Request& request, std::span<char*> operands) {
  if (operands.size() > 2) refuse("too many arguments; see --help");
  if (operands.empty()) return;
  std::string known;
  for (const std::string& name : request.devices) known += (known.empty() ? "" : ", ") + name;
  const std::string first = without_spaces(operands.front()),
                    last = without_spaces(operands.back());
  const std::string no_device = text("'", first, "' is no hnsx device (",
                                     known.empty() ? "there is none" : "there are " + known, ")");

  const bool has_device = choose_device(request, first);
  if (has_device && operands.size() == 1) return;
  if (!has_device && operands.size() == 2) refuse(no_device);
  request.peer = Address::resolve(last);
  if (!request.peer)
    refuse(has_device ? text("'", last, "' is no address or known host")
                      : no_device + ", address or known host");
}

Request parse(int argc, char** argv) {
  constexpr option kOptions[] = {{"json", no_argument, nullptr, 'j'},
                                 {"since", required_argument, nullptr, 's'},
                                 {"help", no_argument, nullptr, 'h'},
                                 {}};
  Request request;
  for (int letter; (letter = getopt_long(argc, argv, "js:h", kOptions, nullptr)) != -1;) {
    if (letter == 'j') {
      request.json = true;
    } else if (letter == 's') {
      request.since = parse_time(optarg);
    } else {
      std::fputs(kUsage, letter == 'h' ? stdout : stderr);
      std::exit(letter == 'h' ? 0 : kBadUsage);
    }
  }
  take_operands(request, {argv + optind, argv + argc});
  return request;
}

// Unless a device was named, the peer is checked from the one that the kernel would use.
void check_devices(Report& report, const Request& request) {
  const std::optional<Address> source = request.peer ? source_for(*request.peer) : std::nullopt;
  bool has_checked_peer = false;
  for (const std::string& name : request.devices) {
    report.begin(name);
    const std::optional<Device> device = check_device(report, name);
    if (!device) continue;
    check_failures(report, *device, request.since);
    const bool has_source =
        source && std::ranges::count(device->addresses, source->gid, &Address::gid) != 0;
    if (!request.peer || has_checked_peer || (request.devices.size() > 1 && !has_source)) continue;
    check_peer(report, *device, *request.peer);
    has_checked_peer = true;
  }

  report.begin("");
  if (request.peer && !has_checked_peer)
    report.fault("route",
                 text("no hnsx device that could be opened leads to ", request.peer->text()),
                 "Check the peer's address and the routes, or name a device too.");
}

}  // namespace
}  // namespace hnsx::doctor

int main(int argc, char** argv) {
  using namespace hnsx::doctor;
  const Request request = parse(argc, argv);
  Report report;
  check_modules(report, !request.devices.empty());
  check_memlock(report);
  check_devices(report, request);
  request.json ? report.print_json() : report.print_text();
  return report.count(Severity::Fault) == 0 ? 0 : kFoundFault;
}
