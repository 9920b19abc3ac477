// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A kernel with several CPUs, each a thread. It provides as much of kmod/os as scheduling needs.
#pragma once

#include <functional>

#include "os/non_movable.hpp"
#include "os/types.h"

namespace hnsx::test {

// One at a time. It must outlive whatever has tasklets.
class Cpus : os::NonMovable {
 public:
  static constexpr u32 kCount = 4;

  Cpus();
  ~Cpus();

  // Calls `work` that many times on every CPU, with its tasklets in between, and waits for the end.
  static void repeat_on_each(u32 times, const std::function<void(u32 round)>& work);
};

}  // namespace hnsx::test
