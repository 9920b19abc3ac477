// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A child of fork() that runs part of a test.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <optional>

namespace verbs {

class Child {
 public:
  // `act` may assert. It has a random sequence of its own.
  explicit Child(const std::function<void()>& act);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() { EXPECT_TRUE(dies_when_killed()); }

  // Ends `act` with no destructor run, so that the kernel has to clean up.
  [[noreturn]] static void leave();

  bool has_ended();
  // Calls `meanwhile` over and over until then, and once at least.
  testing::AssertionResult ends_well(const std::function<void()>& meanwhile = nap);
  testing::AssertionResult dies_when_killed();

 private:
  static void nap();

  pid_t pid_;
  std::optional<int> status_;
};

}  // namespace verbs
