// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What "rdma statistic" shows of DCA, summed over the users of a device.
#pragma once

#include <atomic>

#include "hw/types.hpp"

namespace hnsx::driver {

enum class DcaCounter : u8 {
  PoolBytes,
  AttachedBytes,
  AttachedQps,
  Attaches,
  Detaches,
  AttachFailures,
  DetachRefusals,
};

inline constexpr std::array kDcaCounterNames{
    "dca_pool_bytes", "dca_attached_bytes",  "dca_attached_qps",    "dca_attaches",
    "dca_detaches",   "dca_attach_failures", "dca_detach_refusals",
};
static_assert(kDcaCounterNames.size() == static_cast<size_t>(DcaCounter::DetachRefusals) + 1);

class DcaCounters {
 public:
  void add(DcaCounter counter, u64 amount = 1) {
    at(counter).fetch_add(amount, std::memory_order_relaxed);
  }
  void subtract(DcaCounter counter, u64 amount = 1) {
    at(counter).fetch_sub(amount, std::memory_order_relaxed);
  }
  u64 read(DcaCounter counter) { return at(counter).load(std::memory_order_relaxed); }

 private:
  std::atomic<u64>& at(DcaCounter counter) { return values_[static_cast<size_t>(counter)]; }

  std::array<std::atomic<u64>, kDcaCounterNames.size()> values_{};
};

}  // namespace hnsx::driver
