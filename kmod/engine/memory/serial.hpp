// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Serial numbers, which tell an object from an earlier one with the same object number.
#pragma once

#include <atomic>

#include "hw/types.hpp"

namespace hnsx::engine {

// Never 0.
inline u64 next_serial() {
  static constinit std::atomic<u64> last{0};
  return last.fetch_add(1, std::memory_order_relaxed) + 1;
}

}  // namespace hnsx::engine
