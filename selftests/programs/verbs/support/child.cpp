// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "support/child.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "support/random.hpp"
#include "support/wait.hpp"

namespace verbs {
namespace {

constexpr std::chrono::minutes kLongestAct{4};

}  // namespace

Child::Child(const std::function<void()>& act) {
  const uint64_t seed = random_word();
  std::fflush(nullptr);
  pid_ = fork();
  if (pid_ < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (pid_ > 0) return;

  seed_random(seed);
  try {
    act();
  } catch (const std::exception& error) {
    ADD_FAILURE() << "the child gave up: " << error.what();
  }
  leave();
}

void Child::leave() {
  std::fflush(nullptr);
  _exit(testing::Test::HasFailure() ? EXIT_FAILURE : EXIT_SUCCESS);
}

void Child::nap() { std::this_thread::sleep_for(kQuietPeriod); }

bool Child::has_ended() {
  if (int status = 0; !status_ && waitpid(pid_, &status, WNOHANG) == pid_) status_ = status;
  return status_.has_value();
}

testing::AssertionResult Child::ends_well(const std::function<void()>& meanwhile) {
  const auto is_over = [&] {
    meanwhile();
    return has_ended();
  };
  if (!eventually(is_over, kLongestAct)) return testing::AssertionFailure() << "it never ended";
  return testing::AssertionResult(status_ == 0) << "its wait status is " << *status_;
}

testing::AssertionResult Child::dies_when_killed() {
  if (!has_ended()) kill(pid_, SIGKILL);
  return testing::AssertionResult(eventually([this] { return has_ended(); }));
}

}  // namespace verbs
