// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The memory of a user's region: pinned pages and their table, pages on demand, or a dma-buf.
#pragma once

#include "driver/contexts/contexts.hpp"
#include "driver/objects/paged_memory.hpp"
#include "os/dmabuf.h"

namespace hnsx::driver {

class UserRegion : os::NonMovable {
 public:
  // `access` holds enum hnsx_access, here and below.
  static Result<os::Box<UserRegion>> create(Device& device, u32 key, const hnsx_user_range& range,
                                            u32 access);

  UserRegion(const hnsx_user_range& range, u32 access)
      : range_(range), use_(use_for(access)), on_demand_(access & HNSX_ACCESS_ON_DEMAND) {}

  // As it was asked for.
  const hnsx_user_range& range() const { return range_; }
  u64 length() const { return length_; }
  bool allows(u32 access) const {
    return (use_ == Use::Write || use_for(access) == Use::Read) &&
           on_demand_ == ((access & HNSX_ACCESS_ON_DEMAND) != 0);
  }
  PagedMemory* paged() const { return paged_.get(); }
  RegionDescription describe();

 private:
  struct Unmap {
    void operator()(hnsx_dmabuf* mapping) const { hnsx_dmabuf_unmap(mapping); }
  };

  static Use use_for(u32 access);
  Errno pin(Device& device);
  Errno page_on_demand(Device& device, u32 key);
  Errno map_dmabuf(Device& device);

  const hnsx_user_range range_;
  const Use use_;
  const bool on_demand_;
  u64 length_ = range_.length;
  u32 page_shift_ = hw::kPageShift;
  u32 pages_ = 0;
  UserMemory memory_;
  Mtt mtt_;
  os::Box<PagedMemory> paged_;
  std::unique_ptr<hnsx_dmabuf, Unmap> dmabuf_;
};

}  // namespace hnsx::driver
