// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Object numbers and their banks.
#include "driver/memory/numbers.hpp"

#include "harness/test.hpp"
#include "os/memory.hpp"
#include "os/vector.hpp"

namespace hnsx::driver {
namespace {

TEST(numbers, a_qp_lies_in_the_banks_of_its_send_cq_and_they_fill_evenly) {
  constexpr NumberRange kRange{64, 8};
  const auto pool = os::make<NumberPool>(kRange, hw::kQpBanks);
  os::Vector<NumberPool::Number> held;
  ASSERT_TRUE(pool && !failed(held.reserve(4)));
  for (const u32 expected : {12, 13, 20, 21}) {
    auto qpn = pool->lease(hw::qp_banks_for(6));
    ASSERT_TRUE(qpn);
    EXPECT_EQ(*held.emplace_back(qpn.take()), expected);
  }
}

TEST(numbers, every_number_but_the_reserved_ones_is_given_out_once) {
  constexpr NumberRange kRange{64, 11};
  const auto pool = os::make<NumberPool>(kRange, hw::kQpBanks);
  os::Vector<NumberPool::Number> held;
  ASSERT_TRUE(pool && !failed(held.reserve(kRange.usable())));
  u64 seen = 0;
  for (u32 count = 0; count < kRange.usable(); count++) {
    auto number = pool->lease(hw::kAllQpBanks);
    ASSERT_TRUE(number);
    seen |= u64{1} << *held.emplace_back(number.take());
  }
  EXPECT_EQ(seen, ~u64{0} << 11);
  EXPECT_EQ(pool->lease(hw::kAllQpBanks).error(), Errno::NoMemory);

  const u32 freed = *std::exchange(held[5], {});
  const auto again = pool->lease(hw::kAllQpBanks);
  ASSERT_TRUE(again);
  EXPECT_EQ(**again, freed);
}

TEST(numbers, a_freed_number_waits_for_the_next_lap) {
  constexpr NumberRange kRange{4, 1};
  const auto pool = os::make<NumberPool>(kRange);
  ASSERT_TRUE(pool);
  for (const u32 expected : {1, 2, 3, 1, 2}) {
    const auto number = pool->lease();
    ASSERT_TRUE(number);
    EXPECT_EQ(**number, expected);
  }
}

TEST(numbers, a_reserved_number_can_be_claimed_by_one_holder) {
  constexpr NumberRange kRange{16, 8};
  const auto pool = os::make<NumberPool>(kRange, hw::kQpBanks);
  ASSERT_TRUE(pool);
  auto gsi = pool->claim(1);
  ASSERT_TRUE(gsi);
  EXPECT_EQ(pool->claim(1).error(), Errno::Busy);
  EXPECT_TRUE(pool->lease(1 << 1));
  *gsi = {};
  EXPECT_TRUE(pool->claim(1));
}

TEST(numbers, users_spread_over_the_cq_banks) {
  CqBanks banks;
  std::array<CqBanks::Bank, hw::kCqBanks> users;
  for (u32 user = 0; user < hw::kCqBanks; user++) {
    users[user] = banks.join(hw::kAllCqBanks);
    EXPECT_EQ(*users[user], user);
  }
  users[2] = {};
  EXPECT_EQ(*banks.join(hw::kAllCqBanks), 2);
}

TEST(numbers, users_keep_to_limited_banks) {
  CqBanks banks;
  std::array<CqBanks::Bank, 4> users;
  for (u32 user = 0; user < users.size(); user++) {
    users[user] = banks.join(hw::kLimitedCqBanks);
    EXPECT_EQ(*users[user], user % 2 * 3);
  }
}

}  // namespace
}  // namespace hnsx::driver
