// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "support/stranger.hpp"

#include <grp.h>
#include <sys/resource.h>
#include <unistd.h>

namespace verbs {
namespace {

constexpr uid_t kNobody = 65534;
constexpr rlimit kLockedMemory{8 << 20, 8 << 20};  // the kernel's default

void give_up_privileges() {
  ASSERT_EQ(close_range(STDERR_FILENO + 1, ~0U, 0), 0);
  ASSERT_EQ(setrlimit(RLIMIT_MEMLOCK, &kLockedMemory), 0);
  ASSERT_EQ(setgroups(0, nullptr), 0);
  ASSERT_EQ(setgid(kNobody), 0);
  ASSERT_EQ(setuid(kNobody), 0);
}

}  // namespace

Stranger::Stranger(const std::function<void()>& act)
    : Child([&act] {
        give_up_privileges();
        act();
      }) {}

}  // namespace verbs
