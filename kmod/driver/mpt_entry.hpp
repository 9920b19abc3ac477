// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A key, and the entry of the memory protection table that it names.
#pragma once

#include "driver/device.hpp"
#include "hw/mpt.hpp"

namespace hnsx::driver {

class MptEntry : os::Pinned {
 public:
  explicit MptEntry(Device& device) : device_(device) {}
  ~MptEntry() { withdraw(); }

  Errno reserve();
  u32 key() const { return hw::key_of(*index_); }

  // In place of what was installed before, which is gone even if this fails.
  Errno install(const hw::Mpt& mpt);

 private:
  void withdraw();

  Device& device_;
  NumberPool::Number index_;
  Hem::Entry entry_;
  Mailbox::Installed context_;
};

}  // namespace hnsx::driver
