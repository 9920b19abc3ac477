// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "memory/region_table.hpp"

#include <cstring>
#include <mutex>

namespace hnsx::provider {

void RegionTable::set(u32 lkey, const Region& region) {
  const std::lock_guard guard(lock_);
  regions_[lkey] = region;
}

RegionTable::Region RegionTable::get(u32 lkey) {
  const std::lock_guard guard(lock_);
  return regions_.at(lkey);
}

void RegionTable::erase(u32 lkey) {
  const std::lock_guard guard(lock_);
  regions_.erase(lkey);
}

bool RegionTable::scatter(std::span<const u8> data, std::span<const hw::Sge> segments, u32 pd) {
  const std::lock_guard guard(lock_);
  for (const hw::Sge& segment : segments) {
    if (data.empty()) break;
    const auto found = regions_.find(hr_reg_read(segment, hw::SGE_LKEY));
    if (found == regions_.end()) return false;
    const Region& region = found->second;
    const u64 offset = hr_reg_read(segment, hw::SGE_ADDR) - region.iova;
    const size_t length = std::min<size_t>(data.size(), hr_reg_read(segment, hw::SGE_LEN));
    if (region.pd != pd || !region.writable || offset > region.length ||
        length > region.length - offset)
      return false;
    std::memcpy(region.start + offset, data.data(), length);
    data = data.subspan(length);
  }
  return data.empty();
}

}  // namespace hnsx::provider
