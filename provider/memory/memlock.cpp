// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "memory/memlock.hpp"

#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cinttypes>
#include <cstdio>

#include "memory/mapping.hpp"

namespace hnsx::provider {
namespace {

// Beside its buffer, a queue may be the first to use a page of records and a page of slots.
constexpr u64 kSharedPages = 2;

rlim_t soft_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_MEMLOCK, &limit);
  return limit.rlim_cur;
}

// For a process that gives up its privileges after it has opened the device.
bool has_ipc_lock() {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3]{};
  syscall(SYS_capget, &header, sets);
  return (sets[CAP_TO_INDEX(CAP_IPC_LOCK)].effective & CAP_TO_MASK(CAP_IPC_LOCK)) != 0;
}

// By process ID, so that a child of fork() gets a line of its own.
bool is_first_complaint() {
  static std::atomic<pid_t> complainer = 0;
  const pid_t self = getpid();
  return complainer.exchange(self) != self;
}

}  // namespace

bool Memlock::is_finite() { return soft_limit() != RLIM_INFINITY; }

u64 Memlock::pinned_bytes() {
  std::FILE* status = std::fopen("/proc/thread-self/status", "re");
  if (!status) return 0;
  u64 kibibytes = 0;
  char line[128];
  while (std::fgets(line, sizeof(line), status))
    if (std::sscanf(line, "VmPin: %" SCNu64, &kibibytes) == 1) break;
  std::fclose(status);
  return kibibytes << 10;
}

std::optional<u64> Memlock::limit() const {
  const rlim_t bytes = soft_limit();
  if (bytes == RLIM_INFINITY || (!bound_at_open_ && has_ipc_lock())) return std::nullopt;
  return bytes;
}

// The kernel answers EPERM if the limit is 0.
int Memlock::explain(int error, u64 bytes) const {
  if (error != ENOMEM && error != EPERM) return error;
  const std::optional allowed = limit();
  if (!allowed) return error;
  const u64 pinned = pinned_bytes();
  if (pinned + bytes + kSharedPages * system_page_size() > *allowed && is_first_complaint()) {
    std::fprintf(stderr,
                 "hnsx: cannot pin a queue's memory: %" PRIu64 " KiB are pinned, it needs %" PRIu64
                 " more, and the limit is %" PRIu64 "; raise ulimit -l\n",
                 pinned >> 10, bytes >> 10, *allowed >> 10);
  }
  return error;
}

}  // namespace hnsx::provider
