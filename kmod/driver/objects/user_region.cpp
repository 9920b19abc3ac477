// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "driver/objects/user_region.hpp"

namespace hnsx::driver {

Result<os::Box<UserRegion>> UserRegion::create(Device& device, u32 key,
                                               const hnsx_user_range& range, u32 access) {
  auto region = os::make<UserRegion>(range, access);
  if (!region) return Errno::NoMemory;
  const bool is_implicit = region->on_demand_ && range.length == ~u64{0};
  if (is_implicit && (range.address | range.iova) != 0) return Errno::Invalid;
  if (is_implicit)
    region->length_ = hnsx_address_space_end();
  else
    RETURN_IF_FAILED(device.check({{"the length of the region", range.length, kMaxMrSize}}));

  if (range.length == 0) {
    if (range.in_dmabuf || !device.caps().has(hw::Extension::EmptyRegion)) return Errno::Invalid;
    return region;
  }
  if (range.iova + range.length - 1 < range.iova || range.address + range.length < range.address)
    return Errno::Invalid;
  if (range.in_dmabuf)
    RETURN_IF_FAILED(region->map_dmabuf(device));
  else
    RETURN_IF_FAILED(region->on_demand_ ? region->page_on_demand(device, key)
                                        : region->pin(device));
  return region;
}

RegionDescription UserRegion::describe() {
  RegionDescription region{range_.iova, length_, page_shift_, pages_, mtt_.placement()};
  if (paged_) {
    region.table.root = paged_->table().root();
    region.levels = paged_->table().levels();
  } else if (dmabuf_) {
    region.table.root =
        hnsx_dmabuf_address(dmabuf_.get()) + range_.address - range_.iova % hw::kPageSize;
  }
  return region;
}

// A window can grant writes only on a region that allows local ones.
Use UserRegion::use_for(u32 access) {
  constexpr u32 kWrites =
      HNSX_ACCESS_LOCAL_WRITE | HNSX_ACCESS_REMOTE_WRITE | HNSX_ACCESS_REMOTE_ATOMIC;
  return (access & kWrites) != 0 ? Use::Write : Use::Read;
}

Errno UserRegion::pin(Device& device) {
  const u64 address = range_.address, length = range_.length, iova = range_.iova;
  ASSIGN_OR_RETURN(memory_, UserMemory::pin(device.ibdev, address, length, use_));
  const u64 page_size = memory_.best_page_size(device.caps().page_sizes, iova);
  if (page_size == 0) return Errno::Invalid;

  page_shift_ = log2_ceil(page_size);
  pages_ = ((iova + length - 1) >> page_shift_) - (iova >> page_shift_) + 1;
  RETURN_IF_FAILED(mtt_.build(device.pool, MttShape::for_region(pages_)));
  memory_.list_pages(page_size, mtt_);
  return Errno::Ok;
}

Errno UserRegion::page_on_demand(Device& device, u32 key) {
  const u32 page_size = hnsx_system_page_size();
  if ((range_.address ^ range_.iova) % page_size != 0) return Errno::Invalid;
  if (range_.address + length_ > hnsx_address_space_end()) return Errno::Fault;
  page_shift_ = log2_ceil(page_size);
  paged_ = os::make<PagedMemory>(device, key, hnsx_user_range{range_.address, length_, range_.iova},
                                 use_);
  return paged_ ? paged_->open() : Errno::NoMemory;
}

// The core has checked that the offset and the address agree within a page.
Errno UserRegion::map_dmabuf(Device& device) {
  hnsx_dmabuf* mapping;
  RETURN_IF_FAILED(from_kernel(hnsx_dmabuf_map(
      device.bus.raw().parent, range_.fd, range_.address + length_, use_ == Use::Write, &mapping)));
  dmabuf_.reset(mapping);
  return Errno::Ok;
}

}  // namespace hnsx::driver
