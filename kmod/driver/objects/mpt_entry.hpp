// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A key, and the entry of the memory protection table that it names.
#pragma once

#include "driver/objects/device.hpp"
#include "hw/mpt.hpp"

namespace hnsx::driver {

class MptEntry : os::NonMovable {
 public:
  explicit MptEntry(Device& device) : device_(device) {}
  ~MptEntry() { withdraw(); }

  Errno reserve();
  u32 key() const { return key_.value; }

  // Replaces the entry. The old one is destroyed even if this fails.
  Errno install(const hw::Mpt& mpt);

 private:
  u32 index() const { return hw::mpt_index_of(key()); }
  void withdraw();

  Device& device_;
  KeyPool::Key key_{};
  Hem::Entry entry_;
  Mailbox::Installed context_;
};

}  // namespace hnsx::driver
