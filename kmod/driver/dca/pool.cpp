// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "driver/dca/pool.hpp"

#include "driver/common/try.hpp"

namespace hnsx::driver {

// Pinned first, so that RLIMIT_MEMLOCK bounds what the kernel allocates too.
Errno DcaChunk::create(ib_device* device, u64 address, u32 length) {
  if (length == 0 || (address | length) % hnsx_system_page_size() != 0) return Errno::Invalid;
  ASSIGN_OR_RETURN(memory_, UserMemory::pin(device, address, length, Use::Read));
  RETURN_IF_FAILED(resize(length / hw::kPageSize));
  memory_.list_pages(hw::kPageSize, *this);
  pool_.add(*this);
  return Errno::Ok;
}

Errno DcaChunk::resize(u32 pages) {
  addresses_ = os::make_array<u64>(pages);
  lent_ = os::make_array<u64>(div_round_up(pages, kWordBits));
  pages_ = free_ = pages;
  return addresses_ && lent_ ? Errno::Ok : Errno::NoMemory;
}

// There is a free page, and none below `from`.
u32 DcaChunk::take_lowest(u32 from) {
  u32 word = from / kWordBits;
  while (lent_[word] == ~u64{0}) word++;
  const u32 bit = std::countr_one(lent_[word]);
  lent_[word] |= u64{1} << bit;
  free_--;
  return word * kWordBits + bit;
}

void DcaChunk::give_back(u32 index) {
  lent_[index / kWordBits] &= ~(u64{1} << index % kWordBits);
  free_++;
}

Errno DcaPool::open(Bus& bus) {
  ASSIGN_OR_RETURN(safe_page_, bus.allocate(hw::kPageSize));
  return Errno::Ok;
}

void DcaPool::add(DcaChunk& chunk) {
  const os::MutexGuard guard(lock_);
  lenders_.push_back(chunk);
  bytes_ += chunk.bytes();
  free_pages_ += chunk.pages_;
  counters_.add(Counter::DcaPoolBytes, chunk.bytes());
}

Errno DcaPool::remove(DcaChunk& chunk) {
  const os::MutexGuard guard(lock_);
  if (!chunk.is_unused()) return Errno::Busy;
  if (!chunk.retired_) retire_locked(chunk);
  counters_.subtract(Counter::DcaPoolBytes, chunk.bytes());
  return Errno::Ok;
}

std::optional<u64> DcaPool::shrink(u64 reserved) {
  const os::MutexGuard guard(lock_);
  for (DcaChunk* chunk = lenders_.back(); chunk && chunk->is_unused();
       chunk = lenders_.before(*chunk)) {
    if (bytes_ - chunk->bytes() < reserved) continue;
    retire_locked(*chunk);
    return chunk->key();
  }
  return std::nullopt;
}

void DcaPool::retire_locked(DcaChunk& chunk) {
  lock_.assert_held();
  lenders_.remove(chunk);
  chunk.retired_ = true;
  bytes_ -= chunk.bytes();
  free_pages_ -= chunk.pages_;
}

bool DcaPool::take(std::span<DcaPage> pages) {
  const os::MutexGuard guard(lock_);
  if (pages.size() > free_pages_) return false;
  free_pages_ -= pages.size();
  DcaPage last{};
  for (DcaPage& page : pages) {
    DcaChunk& chunk = *lenders_.front();
    page = last = {&chunk, chunk.take_lowest(&chunk == last.chunk ? last.index : 0)};
    if (chunk.free_ == 0) lenders_.remove(chunk);
  }
  counters_.add(Counter::DcaAttachedBytes, pages.size() * hw::kPageSize);
  return true;
}

void DcaPool::give_back(std::span<const DcaPage> pages) {
  const os::MutexGuard guard(lock_);
  free_pages_ += pages.size();
  for (const auto [chunk, index] : pages) {
    if (chunk->free_ == 0) lenders_.push_front(*chunk);
    chunk->give_back(index);
    if (!chunk->is_unused()) continue;
    lenders_.remove(*chunk);
    lenders_.push_back(*chunk);
  }
  counters_.subtract(Counter::DcaAttachedBytes, pages.size() * hw::kPageSize);
}

}  // namespace hnsx::driver
