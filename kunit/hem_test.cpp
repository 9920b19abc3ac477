// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Where contexts lie in HEM, and what the device is told as tables and chunks come and go.
#include "driver/memory/hem.hpp"

#include "fake_bus.hpp"
#include "harness/test.hpp"

namespace hnsx::driver {
namespace {

using Op = hw::MailboxOp;

constexpr HemProtocol kQpcs{Op::WriteQpcBt0, Op::DestroyQpcBt0};

struct Rig {
  explicit Rig(u32 hops, HemProtocol protocol = kQpcs)
      : shape{512, 12, hops, 256}, hem(fake.bus, fake.mailbox, shape, protocol) {}

  // Compares the opcodes that were posted since the last call, all of which must bear `tag`.
  void expect_posted(std::initializer_list<u32> ops, u32 tag) {
    EXPECT_EQ(std::exchange(fake.posted_count, 0), ops.size());
    const FakeBus::Posted* posted = fake.posted.data();
    for (const u32 op : ops) {
      EXPECT_EQ(static_cast<u32>(posted->op), op);
      EXPECT_EQ(posted->tag, tag);
      posted++;
    }
  }

  FakeBus fake;
  HemShape shape;
  Hem hem;
};

TEST(hem, chunks_grow_until_the_root_slots_suffice) {
  EXPECT_EQ(HemShape::holding(1 << 20, 512, 1, 256).chunk_shift, 12);
  EXPECT_EQ(HemShape::holding(1 << 20, 512, 1, 255).chunk_shift, 13);
  EXPECT_EQ(HemShape::holding(1 << 20, 512, 2, 1).chunk_shift, 12);
  EXPECT_EQ(HemShape::holding(1 << 20, 64, 0, 64).chunk_shift, 20);
  EXPECT_EQ(HemShape::holding(1 << 20, 512, 1, 256, 16).chunk_shift, 16);
  EXPECT_FALSE(HemShape::holding(1 << 20, 512, 1, 0).holds(1 << 20));
  EXPECT_FALSE(HemShape::holding(1 << 20, 0, 1, 256).holds(1 << 20));
}

TEST(hem, an_entry_never_straddles_a_chunk) {
  const HemShape shape = HemShape::flat(1600);
  EXPECT_EQ(shape.offset_of(9), 9 * 1600);
  EXPECT_EQ(shape.offset_of(10), 0);
  EXPECT_EQ(shape.node_of(10, 0), 1);
  EXPECT_EQ(HemShape::flat(6400).chunk_shift, 16);
}

TEST(hem, the_table_is_announced_before_its_chunk_and_points_to_it) {
  const auto rig = os::make<Rig>(1);
  ASSERT_TRUE(rig && rig->fake.start_mailbox());
  constexpr u32 kObject = 3 * 4096 + 5 * 8 + 7;
  const auto entry = rig->hem.acquire(kObject);
  ASSERT_TRUE(entry);
  rig->expect_posted({0x00, 0x01}, kObject);
  const u64 chunk = rig->fake.posted[1].in;
  EXPECT_EQ(pointer_at<u64>(rig->fake.posted[0].in)[5], chunk);
  EXPECT_EQ((*entry)->dma, chunk + 7 * 512);
}

TEST(hem, nodes_last_as_long_as_an_object_below_them) {
  const auto rig = os::make<Rig>(2);
  ASSERT_TRUE(rig && rig->fake.start_mailbox());
  auto first = rig->hem.acquire(8);
  rig->expect_posted({0x00, 0x01, 0x02}, 8);
  auto same_chunk = rig->hem.acquire(15);
  rig->expect_posted({}, 0);
  auto other_table = rig->hem.acquire(4096);
  rig->expect_posted({0x01, 0x02}, 4096);
  ASSERT_TRUE(first && same_chunk && other_table);

  *first = {};
  rig->expect_posted({}, 0);
  *same_chunk = {};
  rig->expect_posted({0x0a, 0x09}, 15);
  *other_table = {};
  rig->expect_posted({0x0a, 0x09, 0x08}, 4096);
  EXPECT_EQ(rig->fake.blocks, 0);
}

TEST(hem, kept_nodes_outlast_their_objects_and_go_with_the_table) {
  const auto rig = os::make<Rig>(1);
  ASSERT_TRUE(rig && rig->fake.start_mailbox());
  {
    Hem hem(rig->fake.bus, rig->fake.mailbox, rig->shape, kQpcs);
    hem.keep_nodes();
    EXPECT_TRUE(hem.acquire(8));
    rig->expect_posted({0x00, 0x01}, 8);
    EXPECT_TRUE(hem.acquire(9));
    EXPECT_EQ(rig->fake.blocks, 2);
  }
  rig->expect_posted({}, 0);
  EXPECT_EQ(rig->fake.blocks, 0);
}

TEST(hem, a_failure_withdraws_what_was_announced) {
  const auto rig = os::make<Rig>(1);
  ASSERT_TRUE(rig && rig->fake.start_mailbox());
  rig->fake.refused_op = hw::at_level(Op::WriteQpcBt0, 1);
  EXPECT_EQ(rig->hem.acquire(9).error(), Errno::Io);
  rig->expect_posted({0x00, 0x01, 0x08}, 9);

  rig->fake.allocations_left = 1;
  EXPECT_EQ(rig->hem.acquire(9).error(), Errno::NoMemory);
  rig->expect_posted({0x00, 0x08}, 9);
  EXPECT_EQ(rig->fake.blocks, 0);
}

TEST(hem, congestion_contexts_are_announced_by_root_slot_alone) {
  const auto rig = os::make<Rig>(1, HemProtocol{.announce = Op::WriteScccBt0, .roots_only = true});
  ASSERT_TRUE(rig && rig->fake.start_mailbox());
  EXPECT_TRUE(rig->hem.acquire(2 * 4096 + 100));
  rig->expect_posted({0xa5}, 2);
}

}  // namespace
}  // namespace hnsx::driver
