// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the benchmark programs share.
#pragma once

#include <algorithm>
#include <chrono>

#include "support/dca.hpp"

namespace verbs {

// Takes the options of hnsx-verbs-test, and makes a failed check end the program.
inline bool start_benchmark(char** first, char** last) {
  GTEST_FLAG_SET(throw_on_failure, true);
  return parse_options({first, last});
}

template <class Action>
double microseconds_for(Action action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
      .count();
}

inline double mib_per_second(size_t bytes, double microseconds) {
  return static_cast<double>(bytes) / (1 << 20) / microseconds * 1e6;
}

inline double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

}  // namespace verbs
