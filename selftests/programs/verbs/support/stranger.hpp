// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Another process, of a user with no privileges.
#pragma once

#include <sys/mman.h>

#include <memory>

#include "support/child.hpp"

namespace verbs {

class Stranger : public Child {
 public:
  // `act` has none of our open files, and may pin 8 MiB.
  explicit Stranger(const std::function<void()>& act);
};

// A zeroed object that strangers share with the test.
template <class T>
std::shared_ptr<T> shared_with_strangers() {
  void* memory =
      mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  return {new (memory) T{}, [](T* object) { munmap(object, sizeof(T)); }};
}

}  // namespace verbs
