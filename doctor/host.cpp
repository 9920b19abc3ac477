// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What all the devices depend on.
#include <linux/capability.h>
#include <sys/resource.h>

#include <algorithm>
#include <fstream>

#include "checks.hpp"

namespace hnsx::doctor {
namespace {

namespace fs = std::filesystem;

bool is_loaded(const char* module) {
  std::error_code unreadable;
  return fs::exists(fs::path("/sys/module") / module, unreadable);
}

// The kernel asks for the capability in the first user namespace, the one that maps every ID.
bool is_free_to_pin() {
  u64 inside = 0, outside = 0, ids = 0, effective = 0;
  std::ifstream("/proc/self/uid_map") >> inside >> outside >> ids;
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;)
    if (word == "CapEff:") status >> std::hex >> effective;
  return ids == ~u32{0} && (effective >> CAP_IPC_LOCK & 1) != 0;
}

}  // namespace

std::string first_line_of(const fs::path& file) {
  std::string line;
  std::ifstream stream(file);
  std::getline(stream, line);
  return line;
}

std::vector<std::string> find_hnsx_devices() {
  std::vector<std::string> names;
  std::error_code no_rdma;
  for (const fs::directory_entry& device : fs::directory_iterator(kDevices, no_rdma)) {
    const std::string type = first_line_of(device.path() / "hca_type");
    if (type == "hnsx_soft" || type.starts_with("hip0")) names.push_back(device.path().filename());
  }
  std::ranges::sort(names);
  return names;
}

void check_modules(Report& report, bool has_devices) {
  if (!is_loaded("hnsx_soft") && !is_loaded("hnsx_pci"))
    return report.fault("modules", "neither hnsx_soft nor hnsx_pci is loaded",
                        "Run modprobe hnsx_soft, or hnsx_pci for a card. If that fails, see dkms "
                        "status and the kernel log.");
  if (!is_loaded("ib_uverbs"))
    return report.fault("modules", "ib_uverbs is not loaded", "Run modprobe ib_uverbs.");
  report.ok("modules", "loaded");
  if (has_devices) return;
  report.fault("devices", "no hnsx device is visible here",
               is_loaded("rdma_rxe") ? "Unload rdma_rxe, which may hold UDP port 4791, then run "
                                       "systemctl enable --now hnsx@INTERFACE."
                                     : "Run systemctl enable --now hnsx@INTERFACE, or rdma link "
                                       "add hnsx0 type hnsx netdev INTERFACE.");
}

void check_memlock(Report& report) {
  constexpr rlim_t kKernelsDefault = 8 << 20, kAmple = 1 << 30;
  rlimit limit{};
  getrlimit(RLIMIT_MEMLOCK, &limit);
  if (limit.rlim_cur == RLIM_INFINITY) return report.ok("memlock", "unlimited");
  if (is_free_to_pin())
    return report.ok("memlock", "does not bind this user, who has CAP_IPC_LOCK");

  const std::string message =
      text("a program of this user may pin only ", limit.rlim_cur >> 10, " KiB");
  if (limit.rlim_cur >= kAmple) return report.ok("memlock", message);
  const hw::ReasonText* reason = hw::text_of_vendor_error(hw::vendor_error_of(hw::Reason::Memlock));
  report.add({limit.rlim_cur < kKernelsDefault ? Severity::Fault : Severity::Warning, "memlock",
              message, reason->advice, reason});
}

}  // namespace hnsx::doctor
