// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// One key does not tell the next.

#include <set>

#include "support/fixture.hpp"

namespace verbs {
namespace {

constexpr size_t kKeys = 200;

// Random keys give about 190 steps and 140 low bytes, so the bounds leave no room for bad luck.
void expect_no_pattern(const std::vector<uint32_t>& keys) {
  std::set<uint32_t> index_steps;
  std::set<uint8_t> low_bytes;
  for (size_t i = 1; i < keys.size(); ++i) {
    index_steps.insert((keys[i] >> 8) - (keys[i - 1] >> 8));
    low_bytes.insert(keys[i] & 0xff);
  }
  EXPECT_GT(index_steps.size(), kKeys / 4);
  EXPECT_GT(low_bytes.size(), kKeys / 4);
  EXPECT_EQ(std::set(keys.begin(), keys.end()).size(), keys.size()) << "a stale key came back";
}

using HnsxKeys = TwoNodes;

TEST_F(HnsxKeys, OfRegionsFollowNoPattern) {
  const Slice memory = local.take(1);
  std::vector<uint32_t> keys(kKeys);
  for (uint32_t& key : keys) key = memory.register_in(local.pd(), kFullAccess)->rkey;
  expect_no_pattern(keys);
}

TEST_F(HnsxKeys, OfWindowsFollowNoPattern) {
  std::vector<uint32_t> keys(kKeys);
  for (uint32_t& key : keys) key = own(ibv_alloc_mw(local.pd(), IBV_MW_TYPE_2), "MW")->rkey;
  expect_no_pattern(keys);
}

}  // namespace
}  // namespace verbs
