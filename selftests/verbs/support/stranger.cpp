// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "support/stranger.hpp"

#include <grp.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "support/random.hpp"
#include "support/wait.hpp"

namespace verbs {
namespace {

constexpr uid_t kNobody = 65534;
constexpr rlimit kLockedMemory{8 << 20, 8 << 20};  // the kernel's default
constexpr std::chrono::minutes kLongestAct{4};

void give_up_privileges() {
  ASSERT_EQ(close_range(STDERR_FILENO + 1, ~0U, 0), 0);
  ASSERT_EQ(setrlimit(RLIMIT_MEMLOCK, &kLockedMemory), 0);
  ASSERT_EQ(setgroups(0, nullptr), 0);
  ASSERT_EQ(setgid(kNobody), 0);
  ASSERT_EQ(setuid(kNobody), 0);
}

}  // namespace

Stranger::Stranger(const std::function<void()>& act) {
  const uint64_t seed = random_word();
  std::fflush(nullptr);
  pid_ = fork();
  if (pid_ < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (pid_ > 0) return;

  seed_random(seed);
  try {
    give_up_privileges();
    act();
  } catch (const std::exception& error) {
    ADD_FAILURE() << "the stranger gave up: " << error.what();
  }
  leave();
}

void Stranger::leave() {
  std::fflush(nullptr);
  _exit(testing::Test::HasFailure() ? EXIT_FAILURE : EXIT_SUCCESS);
}

void Stranger::nap() { std::this_thread::sleep_for(kQuietPeriod); }

bool Stranger::has_ended() {
  if (int status = 0; !status_ && waitpid(pid_, &status, WNOHANG) == pid_) status_ = status;
  return status_.has_value();
}

testing::AssertionResult Stranger::ends_well(const std::function<void()>& meanwhile) {
  const auto is_over = [&] {
    meanwhile();
    return has_ended();
  };
  if (!eventually(is_over, kLongestAct)) return testing::AssertionFailure() << "it never ended";
  return testing::AssertionResult(status_ == 0) << "its wait status is " << *status_;
}

testing::AssertionResult Stranger::dies_when_killed() {
  if (!has_ended()) kill(pid_, SIGKILL);
  return testing::AssertionResult(eventually([this] { return has_ended(); }));
}

}  // namespace verbs
