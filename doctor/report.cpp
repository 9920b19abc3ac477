// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "report.hpp"

#include <algorithm>
#include <cstdio>
#include <set>

namespace hnsx::doctor {
namespace {

// A program may have any bytes for its name.
std::string printable(std::string bytes) {
  std::ranges::replace_if(
      bytes, [](u8 byte) { return byte < ' ' || byte > '~'; }, '?');
  return bytes;
}

void print_member(const char* name, const std::string& value) {
  if (value.empty()) return;
  std::printf(", \"%s\": \"", name);
  for (const char each : printable(value))
    std::printf(each == '"' || each == '\\' ? "\\%c" : "%c", each);
  std::printf("\"");
}

}  // namespace

void Report::add(Finding finding) {
  finding.device = device_;
  findings_.push_back(std::move(finding));
}

size_t Report::count(Severity severity) const {
  return std::ranges::count(findings_, severity, &Finding::severity);
}

void Report::print_text() const {
  constexpr const char* kSeverities[] = {"ok", "warning", "FAULT"};
  const std::string* device = nullptr;
  std::set<std::string> advised;
  for (const Finding& finding : findings_) {
    if (!device || *device != finding.device) {
      device = &finding.device;
      std::printf("%s\n", device->empty() ? "host" : printable(*device).c_str());
    }
    std::printf("  %-8s %-12s %s\n", kSeverities[static_cast<u8>(finding.severity)],
                finding.check.c_str(), printable(finding.message).c_str());
    if (!finding.advice.empty() && advised.insert(finding.advice).second)
      std::printf("  %-21s %s\n", "", printable(finding.advice).c_str());
  }
  std::printf("faults: %zu, warnings: %zu\n", count(Severity::Fault), count(Severity::Warning));
}

void Report::print_json() const {
  constexpr const char* kSeverities[] = {"ok", "warning", "fault"};
  std::printf("{\"faults\": %zu, \"warnings\": %zu, \"findings\": [", count(Severity::Fault),
              count(Severity::Warning));
  for (const Finding& finding : findings_) {
    std::printf("%s\n  {\"severity\": \"%s\"", &finding == findings_.data() ? "" : ",",
                kSeverities[static_cast<u8>(finding.severity)]);
    print_member("device", finding.device);
    print_member("check", finding.check);
    if (finding.qpn) std::printf(", \"qp\": %u", *finding.qpn);
    print_member("peer", finding.peer);
    if (finding.reason) {
      print_member("reason", finding.reason->name);
      std::printf(", \"vendor_err\": %u", hw::vendor_error_of(finding.reason->reason));
    }
    print_member("message", finding.message);
    print_member("advice", finding.advice);
    std::printf("}");
  }
  std::printf("\n]}\n");
}

}  // namespace hnsx::doctor
