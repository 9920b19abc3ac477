// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "driver/memory/ring_memory.hpp"

namespace hnsx::driver {
namespace {

u64 bytes_in(const MttShape& shape) {
  u64 pages = 0;
  for (const MttRun& run : shape.runs) pages += run.pages;
  return pages * hw::kPageSize;
}

}  // namespace

// Page by page, since a machine that has run for long has no large contiguous blocks.
Errno RingBuffer::allocate(DmaPool& pool, const MttShape& shape) {
  const u32 count = bytes_in(shape) / hw::kPageSize;
  allocated_ = os::make<Allocated>();
  if (!allocated_) return Errno::NoMemory;
  auto& [pages, addresses] = *allocated_;
  addresses = os::make_array<u8*>(count);
  if (!addresses) return Errno::NoMemory;
  RETURN_IF_FAILED(pages.reserve(count));
  RETURN_IF_FAILED(mtt_.build(pool, shape));
  for (u32 index = 0; index < count; index++) {
    DmaPool::Slice& page = pages.emplace_back();
    ASSIGN_OR_RETURN(page, pool.allocate(hw::kPageSize));
    addresses[index] = page->as<u8>();
    mtt_.page(index) = page->dma;
  }
  return Errno::Ok;
}

Errno RingBuffer::pin(ib_device* device, DmaPool& pool, const MttShape& shape, u64 address,
                      Use use) {
  if (address % hnsx_system_page_size() != 0) return Errno::Invalid;
  ASSIGN_OR_RETURN(user_, UserMemory::pin(device, address, bytes_in(shape), use));
  RETURN_IF_FAILED(mtt_.build(pool, shape));
  user_.list_pages(hw::kPageSize, mtt_);
  return Errno::Ok;
}

}  // namespace hnsx::driver
