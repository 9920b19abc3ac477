// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "objects/window_keys.hpp"

#include <sys/random.h>

#include <numeric>

#include "common/error.hpp"

namespace hnsx::provider {

WindowKeys::WindowKeys(u8 in_use) { std::iota(ring_.begin(), ring_.end(), in_use + 1); }

u8 WindowKeys::next() {
  if (random_left_ == 0) {
    // A request of up to 256 bytes is never answered in part.
    if (getrandom(random_.data(), random_.size(), 0) < 0) fail(errno);
    random_left_ = random_.size();
  }
  const u8 chosen = oldest_ + random_[--random_left_] % (ring_.size() / 2);
  std::swap(ring_[oldest_], ring_[chosen]);
  return ring_[oldest_++];
}

}  // namespace hnsx::provider
