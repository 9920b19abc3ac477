// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The heap, and the maps that live on it.
#include <cstdlib>
#include <cstring>
#include <map>

#include "engine/queues/blocks.h"
#include "os/memory.h"
#include "os/percpu.h"
#include "os/result.hpp"
#include "os/xarray.h"
#include "sim/kernel.hpp"

namespace hnsx::sim {
namespace {

std::function<bool()> failure_policy;
size_t live_blocks;
size_t atomic_attempts;

using Map = std::map<u32, void*>;

Map& map_in(hnsx_xarray* xarray) { return **reinterpret_cast<Map**>(xarray->storage); }

void* allocate(size_t size) {
  if (allocation_fails()) return nullptr;
  live_blocks++;
  // Like the kernel's, blocks whose size is a power of two are aligned to it.
  void* block = std::has_single_bit(size) ? std::aligned_alloc(size, size) : std::malloc(size);
  return std::memset(block, 0, size);
}

}  // namespace

void fail_allocations(std::function<bool()> should_fail) {
  failure_policy = std::move(should_fail);
}
bool allocation_fails() { return failure_policy && failure_policy(); }
size_t live_allocations() { return live_blocks; }
size_t atomic_allocations() { return atomic_attempts; }

}  // namespace hnsx::sim

using namespace hnsx;
using namespace hnsx::sim;

void* hnsx_alloc_atomic(size_t size) {
  atomic_attempts++;
  return allocate(size);
}

void* hnsx_alloc(size_t size) {
  require_may_sleep();
  return allocate(size);
}

void hnsx_free(void* memory) {
  if (memory) live_blocks--;
  std::free(memory);
}

void* hnsx_block_take() {
  constexpr int kStale = 0xa5;
  void* const block = hnsx_alloc_atomic(HNSX_BLOCK_BYTES);
  return block ? std::memset(block, kStale, HNSX_BLOCK_BYTES) : nullptr;
}

void hnsx_block_give(void* block) { hnsx_free(block); }

hnsx_percpu* hnsx_percpu_alloc(u32 count) {
  return static_cast<hnsx_percpu*>(hnsx_alloc(count * sizeof(u64)));
}
void hnsx_percpu_free(hnsx_percpu* counters) { hnsx_free(counters); }

void hnsx_percpu_add(hnsx_percpu* counters, size_t index, u64 amount) {
  reinterpret_cast<u64*>(counters)[index] += amount;
}

u64 hnsx_percpu_sum(hnsx_percpu* counters, size_t index) {
  return reinterpret_cast<u64*>(counters)[index];
}

// Nothing is reclaimed here.
u32 hnsx_forbid_reclaim_io() { return 0; }
void hnsx_restore_reclaim_io(u32 /*before*/) {}

void hnsx_xa_init(hnsx_xarray* map, hnsx_lock_class* /*kind*/) { new (map->storage) Map*(new Map); }
void hnsx_xa_destroy(hnsx_xarray* map) { delete &map_in(map); }

void* hnsx_xa_load(hnsx_xarray* map, u32 index) {
  const auto entry = map_in(map).find(index);
  return entry == map_in(map).end() ? nullptr : entry->second;
}

void* hnsx_xa_find(hnsx_xarray* map, u32* index) {
  const auto entry = map_in(map).lower_bound(*index);
  if (entry == map_in(map).end()) return nullptr;
  *index = entry->first;
  return entry->second;
}

int hnsx_xa_insert(hnsx_xarray* map, u32 index, void* entry, bool may_sleep) {
  if (may_sleep)
    require_may_sleep();
  else
    atomic_attempts++;
  if (allocation_fails()) return to_kernel(Errno::NoMemory);
  return to_kernel(map_in(map).emplace(index, entry).second ? Errno::Ok : Errno::Busy);
}

void* hnsx_xa_erase(hnsx_xarray* map, u32 index) {
  const auto node = map_in(map).extract(index);
  return node ? node.mapped() : nullptr;
}
