// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A memory region. libibverbs itself keeps it from a child of fork(), where that is needed.
#pragma once

#include "objects/context.hpp"

namespace hnsx::provider {

struct DmabufRange {
  int fd;
  u64 offset;
};

class Mr : public libibverbs::VerbsMr {
 public:
  Mr(ibv_pd* domain, void* start, size_t size, u64 iova, int rights);
  Mr(ibv_pd* domain, DmabufRange start, size_t size, u64 iova, int rights);
  // One that exists already, in a context that is shared.
  Mr(ibv_pd* domain, u32 imported);
  int destroy();

  // libibverbs takes note of the new PD and range.
  int reregister(int flags, const ibv_pd* domain, void* start, size_t size, int rights);
};

// For regions that are paged on demand. Returns 0 or an errno.
int advise(const ibv_pd& domain, ibv_advise_mr_advice advice, u32 flags,
           std::span<const ibv_sge> ranges);

}  // namespace hnsx::provider
