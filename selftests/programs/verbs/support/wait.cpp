// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "support/wait.hpp"

#include <poll.h>

#include <cstdlib>
#include <string>
#include <thread>

namespace verbs {

bool eventually(const std::function<bool()>& condition, std::chrono::milliseconds limit) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::microseconds kNap{500};
  if (condition()) return true;
  // As in the scripts, for a kernel with checkers.
  if (const char* slowdown = std::getenv("SLOWDOWN")) limit *= std::stoi(slowdown);
  const Clock::time_point start = Clock::now();
  for (Clock::duration waited{}; waited < limit; waited = Clock::now() - start) {
    // Plain spinning would starve the workers of a software device.
    if (waited < kNap) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(kNap);
    }
    if (condition()) return true;
  }
  return condition();
}

bool becomes_readable(int fd, std::chrono::milliseconds limit) {
  pollfd request{.fd = fd, .events = POLLIN, .revents = 0};
  return poll(&request, 1, static_cast<int>(limit.count())) == 1;
}

}  // namespace verbs
