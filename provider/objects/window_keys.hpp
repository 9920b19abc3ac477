// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The low bytes that a type 1 window gives its key, from bind to bind.
#pragma once

#include <array>

#include "hw/types.hpp"

namespace hnsx::provider {

// Each is drawn at random from the 128 values that have been unused for longest. So a peer cannot
// work it out from those that it has seen, and none returns within 128 binds.
class WindowKeys {
 public:
  // `in_use` is the low byte that the window has now.
  explicit WindowKeys(u8 in_use);

  // Throws if the kernel gives no random numbers.
  u8 next();

 private:
  std::array<u8, 256> ring_;  // the longest unused value is at oldest_, the newest just before it
  u8 oldest_ = 0;
  std::array<u8, 64> random_{};  // fetched in bulk, so that few binds make a system call
  u8 random_left_ = 0;
};

}  // namespace hnsx::provider
