// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The memory of a ring: from the allocator of its parent domain, or else from the context's pool.
#pragma once

#include <infiniband/hnsxdv.h>

#include "objects/pd.hpp"

namespace hnsx::provider {

// Whole system pages, zeroed at first.
class RingMemory {
 public:
  // `domain` may be null. `resource` is a HNSXDV_RES_TYPE.
  RingMemory(Pool& pool, ibv_pd* domain, size_t size, u64 resource)
      : domain_(static_cast<Pd*>(domain)),
        resource_(resource),
        size_(round_up(size, system_page_size())) {
    if (domain_) data_ = domain_->allocate(size_, resource);
    if (!data_) data_ = pooled_.emplace(pool, size_).data();
  }
  ~RingMemory() {
    if (!pooled_) domain_->free(data_, resource_);
  }

  u8* data() const { return data_; }
  size_t size() const { return size_; }
  Pd* domain() const { return domain_.get(); }

 private:
  const Use<Pd> domain_;
  const u64 resource_;
  const size_t size_;
  std::optional<Block> pooled_;
  u8* data_ = nullptr;
};

}  // namespace hnsx::provider
