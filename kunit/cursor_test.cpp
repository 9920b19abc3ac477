// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The region cursor, over kernel addresses and the kernel's own XArray and locks.
#include "engine/memory/cursor.hpp"

#include "harness/test.hpp"
#include "os/memory.hpp"
#include "os/softirq.hpp"

namespace hnsx::engine {
namespace {

using namespace hw;

constexpr u32 kIndex = 5;
constexpr u32 kKey = key_of(kIndex);
constexpr u64 kSecondPage = 0x10000 + kPageSize;

// Eight bytes, half in each of two pages that lie in memory in the opposite order.
struct Memory {
  Mpt describe() const {
    Mpt mpt{};
    hr_reg_write(mpt, MPT_ST, MptState::Valid);
    hr_reg_write(mpt, MPT_LKEY, kKey);
    hr_reg_write(mpt, MPT_VA, kSecondPage - 4);
    hr_reg_write(mpt, MPT_LEN, 8);
    hr_reg_write(mpt, MPT_PBL_HOP_NUM, 1);
    hr_reg_write(mpt, MPT_PBL_BA, reinterpret_cast<u64>(table));
    hr_reg_enable(mpt, MPT_LW_EN);
    return mpt;
  }

  bool write(std::span<const Segment> segments, u32 offset, std::array<u8, 4> bytes) const {
    const os::BhGuard bh;
    Cursor to(domain, segments, Access::LocalWrite, offset);
    Cursor from(bytes);
    return transfer(to, from, bytes.size());
  }

  u8 second[kPageSize] = {};
  u8 first[kPageSize] = {};
  const u8* table[2] = {first, second};
  Counters counters;
  Region region{kIndex, describe(), counters};
  ObjectTable<Region> regions;
  Domain domain{&regions, 0, false};
};

os::Box<Memory> registered_memory() {
  auto memory = os::make<Memory>();
  if (memory && failed(memory->regions.insert(kIndex, &memory->region))) memory.reset();
  return memory;
}

TEST(cursor, resumes_across_segments_and_pages) {
  const auto memory = registered_memory();
  ASSERT_TRUE(memory);
  const Segment segments[] = {{kSecondPage - 4, 2, kKey}, {kSecondPage - 1, 5, kKey}};
  EXPECT_TRUE(memory->write(segments, 1, {'a', 'b', 'c', 'd'}));
  EXPECT_MEMEQ(&memory->first[kPageSize - 4], "\0a\0b", 4);
  EXPECT_MEMEQ(memory->second, "cd\0\0", 4);
}

TEST(cursor, refuses_a_segment_that_ends_outside_its_region) {
  const auto memory = registered_memory();
  ASSERT_TRUE(memory);
  const Segment segment{kSecondPage, 5, kKey};
  EXPECT_FALSE(memory->write({&segment, 1}, 0, {1, 2, 3, 4}));
  EXPECT_MEMEQ(memory->second, "\0\0\0\0", 4);
}

TEST(cursor, loses_access_when_the_region_is_retired) {
  const auto memory = registered_memory();
  ASSERT_TRUE(memory);
  const Segment segment{kSecondPage, 4, kKey};
  EXPECT_TRUE(memory->write({&segment, 1}, 0, {1, 2, 3, 4}));
  {
    const os::BhGuard bh;
    memory->region.retire(memory->regions);
  }
  EXPECT_FALSE(memory->write({&segment, 1}, 0, {5, 6, 7, 8}));
  EXPECT_MEMEQ(memory->second, "\1\2\3\4", 4);
}

}  // namespace
}  // namespace hnsx::engine
