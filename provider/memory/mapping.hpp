// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A range of address space whose pages a child of fork() does not inherit. Were they shared, the
// parent's next write would move it to a copy, away from the pages that the device has.
#pragma once

#include <memory>

#include "hw/types.hpp"

namespace hnsx::provider {

size_t system_page_size();

class Mapping {
 public:
  Mapping() = default;

  // Zeroes, which take no memory until they are touched. A child sees zeroes again.
  static Mapping anonymous(size_t size);
  // One system page of a device file. A child has no mapping there, since that would
  // keep the file open, and so the parent's objects alive, after both had closed it.
  static Mapping page_of(int fd, u64 offset);

  u8* data() const { return base_.get(); }

 private:
  struct Unmap {
    void operator()(u8* base) const;
    size_t size;
  };

  Mapping(size_t size, int flags, int fd, u64 offset, int fork_advice);

  std::unique_ptr<u8, Unmap> base_;
};

}  // namespace hnsx::provider
