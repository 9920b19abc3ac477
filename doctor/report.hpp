// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the checks have found, for people and for programs.
#pragma once

#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "hw/reason_text.hpp"

namespace hnsx::doctor {

enum class Severity : u8 { Ok, Warning, Fault };

struct Finding {
  Severity severity;
  std::string check;
  std::string message;
  std::string advice;
  // Of a failure.
  const hw::ReasonText* reason = nullptr;
  std::optional<u32> qpn;
  std::string peer;

  std::string device;  // empty for the host
};

template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream joined;
  (joined << ... << parts);
  return joined.str();
}

class Report {
 public:
  // Later findings are about this device.
  void begin(const std::string& device) { device_ = device; }

  void add(Finding finding);
  void ok(const char* check, std::string message) {
    add({Severity::Ok, check, std::move(message)});
  }
  void warn(const char* check, std::string message, std::string advice) {
    add({Severity::Warning, check, std::move(message), std::move(advice)});
  }
  void fault(const char* check, std::string message, std::string advice) {
    add({Severity::Fault, check, std::move(message), std::move(advice)});
  }

  size_t count(Severity severity) const;
  void print_text() const;
  void print_json() const;

 private:
  std::string device_;
  std::vector<Finding> findings_;
};

}  // namespace hnsx::doctor
