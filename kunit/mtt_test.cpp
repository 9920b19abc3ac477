// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Translation tables, walked as the device walks them, and the pool that they come from.
#include "driver/memory/mtt.hpp"

#include "fake_bus.hpp"
#include "harness/test.hpp"

namespace hnsx::driver {
namespace {

struct Rig {
  FakeBus fake;
  DmaPool pool{fake.bus};
};

constexpr u64 address_of(u32 page) { return (u64{page} + 1) << 12; }

u64 walk(const Placement& run, u64 first_root_entry, u64 page) {
  const u32 bits = run.table_shift - 3;
  u64 address = pointer_at<u64>(run.root)[first_root_entry + (page >> (bits * (run.hops - 1)))];
  for (u32 left = run.hops - 1; left > 0; left--)
    address = pointer_at<u64>(address)[(page >> (bits * (left - 1))) % (1U << bits)];
  return address;
}

void expect_walks(const MttShape& shape, u32 table_shift, std::array<u32, 3> first_root_entries) {
  const auto rig = os::make<Rig>();
  ASSERT_TRUE(rig);
  {
    Mtt mtt;
    ASSERT_EQ(mtt.build(rig->pool, shape), Errno::Ok);
    const u32 pages = shape.runs[0].pages + shape.runs[1].pages + shape.runs[2].pages;
    for (u32 page = 0; page < pages; page++) mtt.page(page) = address_of(page);

    u32 first = 0;
    for (u32 run = 0; run < shape.runs.size(); first += shape.runs[run++].pages) {
      const Placement placement = mtt.placement(run);
      EXPECT_EQ(placement.table_shift, table_shift);
      EXPECT_EQ(placement.first_page, shape.runs[run].pages > 0 ? address_of(first) : 0);
      for (u32 page = 0; page < shape.runs[run].pages; page++)
        ASSERT_EQ(walk(placement, first_root_entries[run], page), address_of(first + page));
    }
  }
  EXPECT_EQ(rig->fake.blocks, 0);
}

TEST(mtt, one_hop_grows_its_root) {
  expect_walks({MttRun{512, 1}}, 12, {});
  expect_walks({MttRun{513, 1}}, 13, {});
  expect_walks({MttRun{16384, 1}}, 17, {});
}

TEST(mtt, two_and_three_hops_end_in_short_tables) {
  expect_walks({MttRun{1025, 2}}, 12, {});
  expect_walks({MttRun{512 * 512 + 513, 3}}, 12, {});
}

TEST(mtt, the_runs_of_a_qp_share_one_root) {
  expect_walks({MttRun{600, 2}, MttRun{3, 1}, MttRun{513, 2}}, 12, {0, 2, 5});
  expect_walks({MttRun{1, 1}, MttRun{0, 1}, MttRun{1, 1}}, 12, {0, 1, 1});
}

TEST(mtt, a_region_has_the_fewest_hops_that_do) {
  EXPECT_EQ(MttShape::for_region(1).runs[0].hops, 0);
  EXPECT_EQ(MttShape::for_region(2).runs[0].hops, 1);
  EXPECT_EQ(MttShape::for_region(512).runs[0].hops, 1);
  EXPECT_EQ(MttShape::for_region(513).runs[0].hops, 2);
  EXPECT_EQ(MttShape::for_region(1 << 18).runs[0].hops, 2);
  EXPECT_EQ(MttShape::for_region((1 << 18) + 1).runs[0].hops, 3);
  EXPECT_EQ(MttShape::for_region(~0U).table_shift(), 14);
}

TEST(mtt, one_page_is_its_own_root) {
  const auto rig = os::make<Rig>();
  ASSERT_TRUE(rig);
  Mtt mtt;
  ASSERT_EQ(mtt.build(rig->pool, MttShape::for_region(1)), Errno::Ok);
  mtt.page(0) = 0x5000;
  EXPECT_EQ(mtt.placement().root, 0x5000);
  EXPECT_EQ(rig->fake.blocks, 0);
}

TEST(mtt, a_failed_build_leaves_nothing) {
  const auto rig = os::make<Rig>();
  ASSERT_TRUE(rig);
  for (u32 allowed = 0; allowed < 4; allowed++) {
    rig->fake.allocations_left = allowed;
    EXPECT_EQ(Mtt().build(rig->pool, {MttRun{3 * 512, 2}}), Errno::NoMemory);
    EXPECT_EQ(rig->fake.blocks, 0);
  }
}

TEST(dma_pool, sixty_four_small_tables_share_a_page) {
  const auto rig = os::make<Rig>();
  os::Vector<DmaPool::Slice> slices;
  ASSERT_TRUE(rig && !failed(slices.reserve(65)));
  for (u32 count = 1; count <= 65; count++) {
    auto slice = rig->pool.allocate(16);
    ASSERT_TRUE(slice);
    EXPECT_EQ((*slice)->dma % 64, 0);
    EXPECT_EQ(std::exchange(*(*slice)->as<u32>(), count), 0);
    EXPECT_EQ(rig->fake.blocks, count <= 64 ? 1 : 2);
    slices.emplace_back(slice.take());
  }
  slices.clear();
  EXPECT_EQ(rig->fake.blocks, 0);
}

TEST(dma_pool, device_pages_and_records_fill_a_system_page_of_64_kib) {
  constexpr u32 kSystemPage = 64 << 10;
  const auto rig = os::make<Rig>();
  ASSERT_TRUE(rig);
  DmaPool pool(rig->fake.bus, kSystemPage);
  for (const u32 size : {64U, hw::kPageSize}) {
    const u32 fitting = kSystemPage / size;
    os::Vector<DmaPool::Slice> slices;
    ASSERT_EQ(slices.reserve(fitting + 1), Errno::Ok);
    for (u32 count = 1; count <= fitting + 1; count++) {
      auto slice = pool.allocate(size);
      ASSERT_TRUE(slice);
      ASSERT_EQ(std::exchange(*(*slice)->as<u32>(), count), 0);
      ASSERT_EQ(rig->fake.blocks, count <= fitting ? 1 : 2);
      slices.emplace_back(slice.take());
    }
  }
  EXPECT_EQ(rig->fake.blocks, 0);
}

TEST(dma_pool, a_card_gets_whole_tables) {
  const auto rig = os::make<Rig>();
  ASSERT_TRUE(rig);
  rig->pool.keep_tables_whole();
  Mtt mtt;
  ASSERT_EQ(mtt.build(rig->pool, {MttRun{1, 2}}), Errno::Ok);
  EXPECT_EQ(rig->fake.blocks, 2);
}

TEST(dma_pool, a_piece_is_reused_and_comes_back_zeroed) {
  const auto rig = os::make<Rig>();
  ASSERT_TRUE(rig);
  auto first = rig->pool.allocate(2048);
  const auto second = rig->pool.allocate(2048);
  ASSERT_TRUE(first && second);
  const u64 address = (*first)->dma;
  (*first)->as<u8>()[2047] = 0xff;
  *first = {};

  const auto again = rig->pool.allocate(1025);
  ASSERT_TRUE(again);
  EXPECT_EQ((*again)->dma, address);
  EXPECT_EQ((*again)->as<u8>()[2047], 0);
}

}  // namespace
}  // namespace hnsx::driver
