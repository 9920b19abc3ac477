// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "memory/pool.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

namespace hnsx::provider {
namespace {

constexpr size_t kCacheLineSize = 64;

// Whole pages go back to the system, unless the application has locked them with mlockall().
void zero(u8* block, size_t size) {
  const bool dropped = size >= system_page_size() && madvise(block, size, MADV_DONTNEED) == 0;
  if (!dropped) std::memset(block, 0, size);
}

}  // namespace

Block Block::line(Pool& pool) { return {pool, kCacheLineSize}; }

Block::Block(Pool& pool, size_t size)
    : pool_(pool),
      size_(size),
      own_mapping_(log2_ceil(size) > Pool::kMaxOrder
                       ? std::make_unique<Mapping>(Mapping::anonymous(size))
                       : nullptr),
      data_(own_mapping_ ? own_mapping_->data() : pool.take(size)) {}

Block::~Block() {
  if (!own_mapping_) pool_.give_back(data_, size_);
}

u8* Pool::take(size_t size) {
  const u32 order = log2_ceil(size);
  const std::lock_guard guard(mutex_);
  std::vector<u8*>& free = classes_[order].free;
  if (free.empty()) grow_locked(order);
  u8* block = free.back();
  free.pop_back();
  return block;
}

void Pool::give_back(u8* block, size_t size) {
  zero(block, size);
  const std::lock_guard guard(mutex_);
  classes_[log2_ceil(size)].free.push_back(block);
}

void Pool::grow_locked(u32 order) {
  mutex_.assert_held();
  const size_t size = std::clamp(kBlocksPerMapping << order, system_page_size(), kMaxMappingSize);
  const size_t count = size >> order;
  SizeClass& size_class = classes_[order];
  size_class.free.reserve(std::bit_ceil(size_class.blocks + count));
  u8* base = mappings_.emplace_back(Mapping::anonymous(size)).data();
  size_class.blocks += count;
  for (size_t i = count; i-- > 0;) size_class.free.push_back(base + (i << order));
}

}  // namespace hnsx::provider
