// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// From the QP number in a CQE to the QP, without a lock.
#pragma once

#include <sched.h>

#include <atomic>

#include "memory/mapping.hpp"

namespace hnsx::provider {

class Qp;

// One flat array, of which only the pages in use take memory.
class QpTable {
 public:
  explicit QpTable(u32 device_qps)
      : mask_(std::bit_ceil(device_qps) - 1),
        entries_(Mapping::anonymous((size_t{mask_} + 1) * sizeof(void*))) {}

  // The QP lives for as long as the caller holds the lock of one of its CQs.
  Qp* find(u32 qpn) const { return entry(qpn).load(std::memory_order_acquire); }

  // The kernel may hand out a number whose last owner is still clearing its CQEs away.
  void insert(u32 qpn, Qp& qp) {
    while (find(qpn) != nullptr) sched_yield();
    entry(qpn).store(&qp, std::memory_order_release);
  }

  void erase(u32 qpn) { entry(qpn).store(nullptr, std::memory_order_release); }

 private:
  std::atomic_ref<Qp*> entry(u32 qpn) const {
    return std::atomic_ref(reinterpret_cast<Qp**>(entries_.data())[qpn & mask_]);
  }

  u32 mask_;
  Mapping entries_;
};

}  // namespace hnsx::provider
