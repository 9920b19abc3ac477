// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Tells the process that made it from its descendants, without a system call.
#pragma once

#include "memory/mapping.hpp"

namespace hnsx::provider {

// A flag in a page that the kernel wipes in every child, even one made without fork handlers.
class ForkDetector {
 public:
  ForkDetector() : page_(Mapping::anonymous(system_page_size())) { *page_.data() = 1; }

  bool is_in_child() const { return *page_.data() == 0; }

 private:
  Mapping page_;
};

}  // namespace hnsx::provider
