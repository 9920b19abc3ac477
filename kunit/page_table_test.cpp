// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The page table of an on-demand region, walked as the device walks it.
#include "driver/memory/page_table.hpp"

#include "fake_bus.hpp"
#include "harness/test.hpp"

namespace hnsx::driver {
namespace {

struct Rig {
  FakeBus fake;
  DriverCounters counters;
  std::optional<PageTable> table{std::in_place, fake.bus, counters};

  bool map(u64 page, u64 entry, u64 rights = hw::kPageFlags) {
    PageTable::Spare spare;
    while (!table->map(page, {&entry, 1}, rights, spare))
      if (!table->grow(spare)) return false;
    return true;
  }

  u64 unmap(u64 first, u64 end) {
    PageTable::Removed removed;
    table->unmap({first, end, [](u64) {}, false}, removed);
    return removed.pages;
  }

  u64 walk(u64 page) const {
    u64 entry = table->root();
    for (u32 level = table->levels(); level > 0 && entry != 0; level--)
      entry = pointer_at<u64>(entry)[hw::index_in_table(page, level)];
    return entry;
  }
};

constexpr u64 kPages = u64{1} << 35;
constexpr u64 entry_for(u64 page) { return (page + 1) << 12 | hw::kPageFlags; }

TEST(page_table, has_tables_only_where_there_are_pages) {
  constexpr std::array<u64, 6> kMapped{0, 511, 512, 1 << 18, (1 << 27) + 5, kPages - 1};
  const auto rig = os::make<Rig>();
  ASSERT_TRUE(rig);
  ASSERT_EQ(rig->table->create(kPages), Errno::Ok);
  for (const u64 page : kMapped) ASSERT_TRUE(rig->map(page, entry_for(page)));
  for (const u64 page : kMapped) {
    EXPECT_EQ(rig->walk(page), entry_for(page));
    EXPECT_EQ(rig->walk(page ^ 2), 0U);
  }

  EXPECT_EQ(rig->unmap(511, 1 << 18), 2U);
  for (const u64 page : kMapped)
    EXPECT_EQ(rig->walk(page), page == 511 || page == 512 ? 0 : entry_for(page));
  EXPECT_EQ(rig->unmap(0, kPages), 4U);
  EXPECT_EQ(rig->fake.blocks, 1);
  rig->table.reset();
  EXPECT_EQ(rig->fake.blocks, 0);
}

TEST(page_table, grants_no_more_than_the_region_and_takes_no_right_away) {
  const auto rig = os::make<Rig>();
  ASSERT_TRUE(rig);
  ASSERT_EQ(rig->table->create(2), Errno::Ok);
  ASSERT_TRUE(rig->map(0, entry_for(0), hw::kPagePresent));
  EXPECT_EQ(rig->walk(0), entry_for(0) & ~hw::kPageWritable);
  for (const u64 entry : {entry_for(1), entry_for(1) & ~hw::kPageWritable, u64{0}})
    ASSERT_TRUE(rig->map(1, entry));
  EXPECT_EQ(rig->walk(1), entry_for(1));
}

}  // namespace
}  // namespace hnsx::driver
