// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The registers of silicon: a context's doorbell, or a QP's page for direct WQEs and doorbells.
#pragma once

#include <span>

#include "hw/ownership.hpp"
#include "memory/mapping.hpp"

namespace hnsx::provider {

class RegisterPage {
 public:
  // `key` is the page's offset in the device file, and `offset` the register's in the page.
  RegisterPage(int cmd_fd, u64 key, u32 offset)
      : page_(Mapping::page_of(cmd_fd, key)),
        register_(reinterpret_cast<volatile u64*>(page_.data() + offset)) {}

  // One store, so queues need no lock in common. What it announces reaches the device first.
  void ring(u64 doorbell) const { write({&doorbell, 1}); }

  // More need the lock of the page's queue.
  void write(std::span<const u64> words) const {
    hw::publish_barrier();
    for (size_t i = 0; i < words.size(); i++) register_[i] = words[i];
  }

 private:
  Mapping page_;
  volatile u64* register_;
};

}  // namespace hnsx::provider
