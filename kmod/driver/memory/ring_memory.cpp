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

Errno RingBuffer::allocate(Bus& bus, DmaPool& pool, const MttShape& shape) {
  ASSIGN_OR_RETURN(block_, bus.allocate(bytes_in(shape)));
  RETURN_IF_FAILED(mtt_.build(pool, shape));
  for (u32 page = 0; page < block_->size / hw::kPageSize; page++)
    mtt_.page(page) = block_->dma + u64{page} * hw::kPageSize;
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
