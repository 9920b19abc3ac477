// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The process's limit on pinned memory: RLIMIT_MEMLOCK, or `ulimit -l`.
#pragma once

#include <optional>

#include "hw/types.hpp"

namespace hnsx::provider {

class Memlock {
 public:
  // `bound_at_open` is the kernel's word that the process was not exempt when it opened the device.
  explicit Memlock(bool bound_at_open) : bound_at_open_(bound_at_open) {}

  // Whether or not the process is exempt.
  static bool is_finite();
  // What the kernel counts against the limit, from all contexts and devices. 0 without /proc.
  static u64 pinned_bytes();

  // In bytes. Nothing if there is none, or if the process is exempt.
  std::optional<u64> limit() const;

  // Returns `error`, the result of a command that had to pin `bytes`. If the limit caused it, one
  // line on stderr says so, once in the life of a process.
  int explain(int error, u64 bytes) const;

 private:
  bool bound_at_open_;
};

}  // namespace hnsx::provider
