// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The keys of regions and windows.
#include "driver/memory/keys.hpp"

#include "harness/test.hpp"
#include "hw/mpt.hpp"
#include "os/memory.hpp"
#include "os/vector.hpp"

namespace hnsx::driver {
namespace {

TEST(keys, every_index_is_given_out_once_and_near_its_position) {
  // The last block is short, and no power of two.
  constexpr NumberRange kRange{KeyPool::kBlock + 300, 7};
  const auto pool = os::make<KeyPool>(kRange);
  const auto seen = os::make_array<bool>(kRange.count);
  os::Vector<KeyPool::Key> held;
  ASSERT_TRUE(pool && seen && !failed(held.reserve(kRange.usable())));
  for (u32 count = 0; count < kRange.usable(); count++) {
    auto key = pool->lease();
    ASSERT_TRUE(key);
    const u32 index = hw::mpt_index_of(held.emplace_back(key.take()).value);
    ASSERT_TRUE(index >= kRange.reserved && index < kRange.count);
    ASSERT_TRUE(!std::exchange(seen[index], true));
    EXPECT_EQ((index - kRange.reserved) / KeyPool::kBlock, count / KeyPool::kBlock);
  }
  EXPECT_EQ(pool->lease().error(), Errno::NoMemory);
}

TEST(keys, a_key_does_not_return_for_256_laps_however_full_the_table) {
  for (const u32 indices : {1, 5}) {
    const NumberRange range{1 + indices, 1};
    const auto pool = os::make<KeyPool>(range);
    const auto seen = os::make_array<bool>(hw::key_of(range.count));
    ASSERT_TRUE(pool && seen);
    for (u32 count = 0; count < 256 * indices; count++) {
      const auto key = pool->lease();
      ASSERT_TRUE(key);
      ASSERT_TRUE(!std::exchange(seen[key->value], true));
    }
  }
}

TEST(keys, two_devices_give_different_keys) {
  constexpr NumberRange kRange{1 << 20, 1};
  const auto one = os::make<KeyPool>(kRange);
  const auto other = os::make<KeyPool>(kRange);
  ASSERT_TRUE(one && other);
  u32 equal = 0;
  for (u32 count = 0; count < 64; count++) {
    const auto a = one->lease();
    const auto b = other->lease();
    ASSERT_TRUE(a && b);
    equal += a->value == b->value;
  }
  EXPECT_TRUE(equal < 8);
}

}  // namespace
}  // namespace hnsx::driver
