// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/common/command_context.hpp"

#include "os/cpu.h"
#include "os/softirq.h"

namespace hnsx::engine {

// Writing pages back over NVMe-oF or NFS may need a command, so it must not start from one.
void CommandContext::lock() {
  if (atomic_) {
    hnsx_bh_disable();
    hnsx_spin_lock(&spinlock_);
  } else {
    hnsx_mutex_lock(&mutex_);
    reclaim_before_ = hnsx_forbid_reclaim_io();
  }
}

void CommandContext::unlock() {
  if (atomic_) {
    hnsx_spin_unlock(&spinlock_);
    hnsx_bh_enable();
  } else {
    hnsx_restore_reclaim_io(reclaim_before_);
    hnsx_mutex_unlock(&mutex_);
  }
}

void* CommandContext::allocate(size_t size) {
  assert_held();
  void* const memory = atomic_ ? hnsx_alloc_atomic(size) : hnsx_alloc(size);
  short_of_memory_ |= memory == nullptr;
  return memory;
}

void CommandContext::offer_cpu() const {
  if (!atomic_) hnsx_cpu_offer();
}

}  // namespace hnsx::engine
