// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "support/fixture.hpp"

#include <algorithm>
#include <numeric>

namespace verbs {

// By name, so that a test does the same alone as in a full run, and never picks the PSNs of the
// test before it, whose packets may still be on their way.
Seeded::Seeded() {
  const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
  seed_random(options().seed ^
              std::hash<std::string>{}(label(test.test_suite_name(), test.name())));
}

Connection TwoNodes::connected(const QpShape& shape, const Path& path) {
  return {Qp(local, shape), Qp(remote, shape), path};
}

testing::AssertionResult TwoNodes::memory_matches_model() {
  if (auto result = local.memory().matches_model(); !result) return result << ", locally";
  return remote.memory().matches_model() << ", remotely";
}

std::vector<uint32_t> random_split(uint32_t total, uint32_t parts) {
  std::vector<uint32_t> ends(parts, total);
  for (uint32_t i = 0; i + 1 < parts; ++i) {
    const bool repeat = i > 0 && random_between(0, 5) == 0;
    ends[i] = repeat ? ends[i - 1] : random_between(0, total);
  }
  std::sort(ends.begin(), ends.end());
  std::adjacent_difference(ends.begin(), ends.end(), ends.begin());
  return ends;
}

}  // namespace verbs
