// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The pinned pages of a user's memory region, and the table that leads to them.
#pragma once

#include "driver/contexts/contexts.hpp"
#include "driver/objects/device.hpp"

namespace hnsx::driver {

class UserRegion : os::NonMovable {
 public:
  // `access` holds enum hnsx_access, here and below.
  static Result<os::Box<UserRegion>> pin(Device& device, const hnsx_user_range& range, u32 access);

  UserRegion(const hnsx_user_range& range, Use use) : range_(range), use_(use) {}

  const hnsx_user_range& range() const { return range_; }
  bool allows(u32 access) const { return use_ == Use::Write || use_for(access) == Use::Read; }
  RegionDescription describe() {
    return {range_.iova, range_.length, page_shift_, pages_, mtt_.placement()};
  }

 private:
  static Use use_for(u32 access);
  Errno map(Device& device);

  const hnsx_user_range range_;
  const Use use_;
  u32 page_shift_ = hw::kPageShift;
  u32 pages_ = 0;
  UserMemory memory_;
  Mtt mtt_;
};

}  // namespace hnsx::driver
