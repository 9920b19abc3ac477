// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "driver/dca/buffer.hpp"

namespace hnsx::driver {

DcaBuffer::DcaBuffer(DcaPool& pool, Mtt& mtt, const hw::QpLayout& layout)
    : pool_(pool), mtt_(mtt), layout_(layout) {
  hide(HNSX_DCA_WHOLE);
  note_heads({.parts = HNSX_DCA_WHOLE});
}

void DcaBuffer::note_heads(const hnsx_dca_request& heads) {
  if (heads.parts & HNSX_DCA_SEND) {
    head_pages_[0] = heads.sq_offset / hw::kPageSize;
    head_pages_[1] = (layout_.sge_offset() + heads.sge_offset) / hw::kPageSize;
  }
  if (heads.parts & HNSX_DCA_RECEIVE)
    head_pages_[2] = (layout_.rq_offset() + heads.rq_offset) / hw::kPageSize;
}

std::span<DcaPage> DcaBuffer::pages_of(u32 parts) const {
  const queue::PageRange range = queue::pages_of(layout_, parts);
  return {pages_.get() + range.first, range.count()};
}

Errno DcaBuffer::take(u32 parts) {
  if (held_ == 0)
    pages_ = os::make_array<DcaPage>(queue::pages_of(layout_, HNSX_DCA_WHOLE).count());
  if (!pages_) return Errno::NoMemory;
  if (!pool_.take(pages_of(parts))) {
    if (held_ == 0) pages_.reset();
    return Errno::NoSpace;
  }
  if (held_ == 0) counters().add(Counter::DcaAttachedQps);
  counters().add(Counter::DcaAttaches);
  held_ |= parts;
  return Errno::Ok;
}

void DcaBuffer::give_back(u32 parts) {
  if (parts == 0) return;
  pool_.give_back(pages_of(parts));
  counters().add(Counter::DcaDetaches);
  held_ &= ~parts;
  if (held_ != 0) return;
  counters().subtract(Counter::DcaAttachedQps);
  pages_.reset();
}

void DcaBuffer::show(u32 parts) {
  const auto [first, end] = queue::pages_of(layout_, parts);
  for (u32 page = first; page < end; page++)
    point(page, pages_[page].chunk->page(pages_[page].index));
}

void DcaBuffer::hide(u32 parts) {
  const auto [first, end] = queue::pages_of(layout_, parts);
  for (u32 page = first; page < end; page++) point(page, pool_.safe_page());
}

Result<hnsx_dca_run> DcaBuffer::run_from(u32 page) const {
  const auto [first, end] = queue::pages_of(layout_, held_);
  if (page < first || page >= end) return Errno::Invalid;
  const auto [chunk, index] = pages_[page];
  u32 count = 1;
  while (page + count < end && pages_[page + count].chunk == chunk &&
         pages_[page + count].index == index + count)
    count++;
  return hnsx_dca_run{.key = chunk->key(), .offset = index * hw::kPageSize, .pages = count};
}

}  // namespace hnsx::driver
