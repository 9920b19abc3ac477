// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "driver/objects/user_region.hpp"

namespace hnsx::driver {

Result<os::Box<UserRegion>> UserRegion::pin(Device& device, const hnsx_user_range& range,
                                            u32 access) {
  RETURN_IF_FAILED(device.check({{"the length of the region", range.length, kMaxMrSize}}));
  const bool empty = range.length == 0;
  if (empty ? !device.caps().has(hw::Extension::EmptyRegion)
            : range.iova + range.length - 1 < range.iova)
    return Errno::Invalid;

  auto region = os::make<UserRegion>(range, use_for(access));
  if (!region) return Errno::NoMemory;
  if (!empty) RETURN_IF_FAILED(region->map(device));
  return region;
}

// A window can grant writes only on a region that allows local ones.
Use UserRegion::use_for(u32 access) {
  constexpr u32 kWrites =
      HNSX_ACCESS_LOCAL_WRITE | HNSX_ACCESS_REMOTE_WRITE | HNSX_ACCESS_REMOTE_ATOMIC;
  return (access & kWrites) != 0 ? Use::Write : Use::Read;
}

Errno UserRegion::map(Device& device) {
  const auto& [address, length, iova] = range_;
  ASSIGN_OR_RETURN(memory_, UserMemory::pin(device.ibdev, address, length, use_));
  const u64 page_size = memory_.best_page_size(device.caps().page_sizes, iova);
  if (page_size == 0) return Errno::Invalid;

  page_shift_ = log2_ceil(page_size);
  pages_ = ((iova + length - 1) >> page_shift_) - (iova >> page_shift_) + 1;
  RETURN_IF_FAILED(mtt_.build(device.pool, MttShape::for_region(pages_)));
  memory_.list_pages(page_size, mtt_);
  return Errno::Ok;
}

}  // namespace hnsx::driver
