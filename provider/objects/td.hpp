// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A thread domain: the application's promise to use its queues from one thread at a time.
#pragma once

#include <infiniband/verbs.h>
#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/error.hpp"
#include "common/use.hpp"

namespace hnsx::provider {

class Td : public ibv_td, public Used {
 public:
  Td(ibv_context* verbs, const ibv_td_init_attr& attributes) : ibv_td{verbs} {
    if (attributes.comp_mask != 0) fail(EINVAL);
    syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0);
  }

  int destroy() const { return is_in_use() ? EBUSY : 0; }

  // Runs a memory barrier on every CPU, since posters in a thread domain have none of their own.
  static void fence_posters() { syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0); }
};

}  // namespace hnsx::provider
