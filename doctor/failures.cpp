// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the device has logged.
#include <dlfcn.h>
#include <infiniband/hnsxdv.h>

#include <cstring>

#include "checks.hpp"

namespace hnsx::doctor {
namespace {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;

constexpr size_t kRoom = 256;

std::string span_in_words(u64 ns) {
  const u64 seconds = nanoseconds(ns) / 1s;
  if (seconds == 0) return text(nanoseconds(ns) / 1ms, " ms");
  return seconds < 120 ? text(seconds, " s") : text(seconds / 60, " min");
}

// A healthy connection drops a few packets as it starts and ends, and a receiver may be late.
std::optional<Severity> severity_of(const hnsxdv_failure& failure) {
  if (failure.kind != HNSXDV_FAILURE_RECURRING) return Severity::Fault;
  const bool is_wait = failure.vendor_err == vendor_error_of(hw::Reason::PeerHasNoReceive) ||
                       failure.vendor_err == vendor_error_of(hw::Reason::NoReceivePosted);
  const nanoseconds lasted(failure.duration_ns);
  if (failure.count < 3 || lasted < (is_wait ? 1000ms : 100ms)) return {};
  return lasted >= 1s && nanoseconds(failure.age_ns) < 2s ? Severity::Fault : Severity::Warning;
}

Finding describe(const hnsxdv_failure& failure, Severity severity) {
  Finding finding{.severity = severity,
                  .check = "failures",
                  .reason = hw::text_of_vendor_error(failure.vendor_err)};
  const std::string ago = text(span_in_words(failure.age_ns), " ago");
  if (failure.kind == HNSXDV_FAILURE_TO_PIN) {
    const std::string_view command(failure.command,
                                   strnlen(failure.command, sizeof(failure.command)));
    finding.message = text(command, ", of user ", failure.uid, ", was refused ", ago);
  } else {
    finding.qpn = failure.qp_num;
    finding.message = text("QP ", failure.qp_num);
    if (const Address peer{gid_at(failure.peer.raw)}; peer.gid != Gid{}) {
      finding.peer = peer.text();
      finding.message +=
          text(" (peer ", finding.peer,
               failure.remote_qp_num ? text(", QP ", failure.remote_qp_num) : "", ")");
    }
    finding.message += failure.kind == HNSXDV_FAILURE_OF_QP
                           ? text(" failed ", ago)
                           : text(", ", failure.count, " times in ",
                                  span_in_words(failure.duration_ns), ", last ", ago);
  }

  const hw::ReasonText* const reason = finding.reason;
  finding.message += reason ? text(": ", reason->meaning, " [", reason->name, "]")
                            : text(": reason ", failure.vendor_err);
  finding.advice = reason ? reason->advice : "The modules are newer than this program. Upgrade it.";
  return finding;
}

}  // namespace

void check_failures(Report& report, const Device& device, std::chrono::seconds since) {
  void* const provider = dlopen("libhnsx.so.1", RTLD_NOW | RTLD_NOLOAD);
  auto* const query = reinterpret_cast<decltype(&hnsxdv_query_failures)>(
      provider ? dlsym(provider, "hnsxdv_query_failures") : nullptr);
  std::vector<hnsxdv_failure> failures(kRoom);
  size_t count = failures.size();
  if (const int error = query ? query(device.context.get(), failures.data(), &count) : ENOSYS)
    return report.fault("failures", text("cannot be read: ", std::strerror(error)),
                        "Install the provider and load the modules that came with this program.");
  failures.resize(count);

  bool found = false;
  for (const hnsxdv_failure& failure : failures) {
    const std::optional severity = severity_of(failure);
    if (!severity || nanoseconds(failure.age_ns) > since) continue;
    report.add(describe(failure, *severity));
    found = true;
  }
  if (first_line_of(kDevices / device.name / "hca_type") != "hnsx_soft")
    report.ok("failures", "a card keeps no list of QPs; its errors are in the kernel log");
  else if (!found)
    report.ok("failures", text("none in the last ", span_in_words(nanoseconds(since).count())));
}

}  // namespace hnsx::doctor
