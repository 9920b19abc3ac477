// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "key_cycle.hpp"

#include <sys/random.h>

#include <algorithm>
#include <numeric>

#include "error.hpp"

namespace hnsx::provider {
namespace {

// The kernel's random numbers, as a generator for the standard algorithms.
class SystemRandom {
 public:
  using result_type = u32;
  static constexpr u32 min() { return 0; }
  static constexpr u32 max() { return UINT32_MAX; }

  u32 operator()() {
    if (left_ == 0) {
      if (getrandom(words_.data(), sizeof(words_), 0) < 0) fail(errno);
      left_ = words_.size();
    }
    return words_[--left_];
  }

 private:
  std::array<u32, 64> words_;  // getrandom() never returns part of a request of up to 256 bytes
  size_t left_ = 0;
};

}  // namespace

KeyCycle::KeyCycle() {
  decltype(next_) order;
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), SystemRandom());
  for (size_t i = 0; i < order.size(); i++) next_[order[i]] = order[(i + 1) % order.size()];
}

}  // namespace hnsx::provider
