// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The doorbell register of silicon.
#pragma once

#include "hw/ownership.hpp"
#include "hw/registers.hpp"
#include "memory/mapping.hpp"

namespace hnsx::provider {

class RegisterPage {
 public:
  explicit RegisterPage(int cmd_fd) : page_(Mapping::first_page_of(cmd_fd)) {}

  // One store, so queues need no lock in common. What it announces reaches the device first.
  void ring(u64 doorbell) const {
    hw::publish_barrier();
    *reinterpret_cast<volatile u64*>(page_.data() + hw::kRegDoorbell) = doorbell;
  }

 private:
  Mapping page_;
};

}  // namespace hnsx::provider
