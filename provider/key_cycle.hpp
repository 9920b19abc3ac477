// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The order in which a type 1 window goes through the 256 low bytes of its key.
#pragma once

#include <array>

#include "hw/types.hpp"

namespace hnsx::provider {

// One random cycle through all the values: a peer cannot work out the next from those that it has
// seen, and none returns until all the others have been used.
class KeyCycle {
 public:
  KeyCycle();

  u8 after(u8 byte) const { return next_[byte]; }

 private:
  std::array<u8, 256> next_;
};

}  // namespace hnsx::provider
