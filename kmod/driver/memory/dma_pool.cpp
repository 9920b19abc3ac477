// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "driver/memory/dma_pool.hpp"

#include "driver/common/try.hpp"
#include "os/memory.hpp"

namespace hnsx::driver {

Result<DmaPool::Slice> DmaPool::allocate(size_t size) {
  size = size > hw::kPageSize ? round_up(size, hw::kPageSize)
                              : std::bit_ceil(std::max<size_t>(size, 1 << kMinShift));
  const os::MutexGuard guard(lock_);
  Page* page = open_pages(size).front();
  if (!page) ASSIGN_OR_RETURN(page, new_page(size));

  const size_t offset = std::countr_zero(page->free) * size;
  page->free &= page->free - 1;
  if (page->free == 0) open_pages(size).remove(*page);
  return Slice(*this, {{page->block->as<u8>() + offset, page->block->dma + offset, size}, page});
}

Result<DmaPool::Page*> DmaPool::new_page(size_t piece_size) {
  auto page = os::make<Page>();
  if (!page) return Errno::NoMemory;
  ASSIGN_OR_RETURN(page->block, bus_.allocate(std::max<size_t>(piece_size, hw::kPageSize)));
  page->all = page->free = ~u64{0} >> (64 - page->block->size / piece_size);
  open_pages(piece_size).push_front(*page);
  return page.release();
}

util::List<DmaPool::Page>& DmaPool::open_pages(size_t piece_size) {
  return open_[std::min(log2_ceil(piece_size), hw::kPageShift) - kMinShift];
}

void DmaPool::release(const Piece& piece) {
  Page& page = *piece.page;
  const os::MutexGuard guard(lock_);
  if (page.free == 0) open_pages(piece.size).push_front(page);
  page.free |= u64{1} << ((piece.dma - page.block->dma) / piece.size);
  if (page.free == page.all) {
    open_pages(piece.size).remove(page);
    os::Delete{}(&page);
  } else {
    __builtin_memset(piece.cpu, 0, piece.size);
  }
}

}  // namespace hnsx::driver
