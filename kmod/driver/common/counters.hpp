// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the driver itself adds to "rdma statistic", for each device.
#pragma once

#include <atomic>

#include "hw/types.hpp"

namespace hnsx::driver {

enum class Counter : u8 {
  DcaPoolBytes,
  DcaAttachedBytes,
  DcaAttachedQps,
  DcaAttaches,
  DcaDetaches,
  DcaAttachFailures,
  DcaDetachRefusals,
  MadOutstanding,
  MadBacklog,
  MadBacklogPeak,
  MadRequeued,
  MadExpired,
  MadDeferred,
  OdpFaults,
  OdpFaultErrors,
  OdpInvalidations,
  OdpPrefetches,
  OdpPages,
  OdpTableBytes,
  CommandErrors,
  MailboxErrors,
  EccErrors,
};

inline constexpr std::array kCounterNames{
    "dca_pool_bytes", "dca_attached_bytes",  "dca_attached_qps",    "dca_attaches",
    "dca_detaches",   "dca_attach_failures", "dca_detach_refusals", "mad_outstanding",
    "mad_backlog",    "mad_backlog_peak",    "mad_requeued",        "mad_expired",
    "mad_deferred",   "odp_faults",          "odp_fault_errors",    "odp_invalidations",
    "odp_prefetches", "odp_pages",           "odp_table_bytes",     "command_errors",
    "mailbox_errors", "ecc_errors",
};
static_assert(kCounterNames.size() == static_cast<size_t>(Counter::EccErrors) + 1);

class DriverCounters {
 public:
  void add(Counter counter, u64 amount = 1) {
    at(counter).fetch_add(amount, std::memory_order_relaxed);
  }
  void subtract(Counter counter, u64 amount = 1) {
    at(counter).fetch_sub(amount, std::memory_order_relaxed);
  }
  u64 read(Counter counter) { return at(counter).load(std::memory_order_relaxed); }

  // For a counter with one writer at a time.
  void set(Counter counter, u64 value) { at(counter).store(value, std::memory_order_relaxed); }
  void raise_to(Counter counter, u64 value) { set(counter, std::max(read(counter), value)); }

 private:
  std::atomic<u64>& at(Counter counter) { return values_[static_cast<size_t>(counter)]; }

  std::array<std::atomic<u64>, kCounterNames.size()> values_{};
};

}  // namespace hnsx::driver
