// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "driver/memory/dma_pool.hpp"

#include "driver/common/try.hpp"
#include "os/memory.hpp"

namespace hnsx::driver {
namespace {

constexpr u32 kWordBits = 64;

}  // namespace

Result<DmaPool::Slice> DmaPool::allocate(size_t size) {
  size = size > page_size_ ? round_up(size, page_size_)
                           : std::bit_ceil(std::max<size_t>(size, 1 << kMinShift));
  const os::MutexGuard guard(lock_);
  Page* page = open_pages(size).front();
  if (!page) ASSIGN_OR_RETURN(page, new_page(size));

  u32 word = 0;
  while (~page->taken()[word] == 0) word++;
  const u32 bit = std::countr_one(page->taken()[word]);
  page->taken()[word] |= u64{1} << bit;
  if (--page->free == 0) open_pages(size).remove(*page);
  const size_t offset = (word * kWordBits + bit) * size;
  return Slice(*this, {{page->block->as<u8>() + offset, page->block->dma + offset, size}, page});
}

Result<DmaPool::Page*> DmaPool::new_page(size_t piece_size) {
  const size_t size = std::max<size_t>(piece_size, page_size_);
  const u32 pieces = size / piece_size;
  auto page = os::construct_in<Page>(
      hnsx_alloc(sizeof(Page) + div_round_up(pieces, kWordBits) * sizeof(u64)));
  if (!page) return Errno::NoMemory;
  ASSIGN_OR_RETURN(page->block, bus_.allocate(size));
  page->pieces = page->free = pieces;
  open_pages(piece_size).push_front(*page);
  return page.release();
}

util::List<DmaPool::Page>& DmaPool::open_pages(size_t piece_size) {
  return open_[std::min(log2_ceil(piece_size), kMaxPageShift) - kMinShift];
}

void DmaPool::release(const Piece& piece) {
  Page& page = *piece.page;
  const u32 index = (piece.dma - page.block->dma) / piece.size;
  const os::MutexGuard guard(lock_);
  if (page.free == 0) open_pages(piece.size).push_front(page);
  page.taken()[index / kWordBits] &= ~(u64{1} << index % kWordBits);
  if (++page.free == page.pieces) {
    open_pages(piece.size).remove(page);
    os::Delete{}(&page);
  } else {
    __builtin_memset(piece.cpu, 0, piece.size);
  }
}

}  // namespace hnsx::driver
