// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Another process, of a user with no privileges.
#pragma once

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <functional>
#include <memory>
#include <optional>

namespace verbs {

class Stranger {
 public:
  // `act` may assert. It has none of our open files, and a random sequence of its own.
  explicit Stranger(const std::function<void()>& act);
  Stranger(const Stranger&) = delete;
  Stranger& operator=(const Stranger&) = delete;
  ~Stranger() { EXPECT_TRUE(dies_when_killed()); }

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

// A zeroed object that strangers share with the test.
template <class T>
std::shared_ptr<T> shared_with_strangers() {
  void* memory =
      mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  return {new (memory) T{}, [](T* object) { munmap(object, sizeof(T)); }};
}

}  // namespace verbs
