// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Measures one part of each round of a benchmark: by the clock, and for callgrind.
#pragma once

#include <benchmark/benchmark.h>
#include <valgrind/callgrind.h>

#include <chrono>
#include <string>

namespace hnsx::test {

class Meter {
 public:
  Meter(benchmark::State& state, std::string name) : state_(state), name_(std::move(name)) {}
  ~Meter() {
    const std::string title = name_ + ' ' + std::to_string(state_.iterations());
    CALLGRIND_DUMP_STATS_AT(title.c_str());
  }

  template <class Action>
  void operator()(Action action) {
    const auto start = std::chrono::steady_clock::now();
    CALLGRIND_TOGGLE_COLLECT;
    action();
    CALLGRIND_TOGGLE_COLLECT;
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    state_.SetIterationTime(taken.count());
  }

 private:
  benchmark::State& state_;
  const std::string name_;
};

}  // namespace hnsx::test
