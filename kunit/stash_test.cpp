// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The stash bits, for each capability and QPC size, in whole contexts spelt out byte by byte.
#include "driver/contexts/qp_context.hpp"
#include "fake_bus.hpp"
#include "harness/test.hpp"

namespace hnsx::driver {
namespace {

constexpr u32 kStashCapability = 1 << 17;

struct Byte {
  u32 offset;
  u8 value;
};

// Sends RESET to INIT, and compares what reaches the device: a context, then its mask.
void expect_init(u32 flags, u32 qpc_size, u8 byte_266) {
  const auto fake = os::make<FakeBus>();
  const auto change = os::make<hw::Change<hw::Qpc>>();
  const auto expected = os::make_array<u8>(2 * qpc_size);
  ASSERT_TRUE(fake && change && expected && fake->start_mailbox());

  const Caps caps{.flags = flags, .qpc = {.entry_size = qpc_size}};
  const QpDescription qp{.pdn = 5, .send_cqn = 2, .recv_cqn = 3, .layout = {64, 0, 64, 1}};
  RequestedAttributes requested;
  describe_change(*change, caps, qp, {}, hw::QpState::Reset, {.state = 1}, requested);
  ASSERT_EQ(fake->mailbox.modify({hw::MailboxOp::ModifyQpc, 8}, *change, qpc_size), Errno::Ok);

  for (const auto [offset, value] :
       {Byte{13, 0x05}, Byte{17, 0x66}, Byte{22, 0xff}, Byte{23, 0x0f}, Byte{59, 0x20},
        Byte{76, 0x03}, Byte{248, 0x02}, Byte{266, byte_266}})
    expected[offset] = value;
  EXPECT_MEMEQ(pointer_at<u8>(fake->posted[0].in), expected.get(), 2 * qpc_size);
  // A short context never carries the extension, so look at the change too.
  EXPECT_EQ(reinterpret_cast<const u8*>(&change->value)[266], byte_266);
}

TEST(stash, qpc_512_with_the_capability_has_extension_bit_82) {
  expect_init(kStashCapability, 512, 0x04);
}
TEST(stash, qpc_512_without_the_capability_has_not) { expect_init(0, 512, 0x00); }
TEST(stash, qpc_256_with_the_capability_has_not) { expect_init(kStashCapability, 256, 0x00); }
TEST(stash, qpc_256_without_the_capability_has_not) { expect_init(0, 256, 0x00); }

TEST(stash, later_moves_keep_the_bit) {
  const Caps caps{.flags = kStashCapability, .qpc = {.entry_size = 512}};
  for (u8 to = 1; to <= 3; to++) {
    const auto change = os::make<hw::Change<hw::Qpc>>();
    ASSERT_TRUE(change);
    RequestedAttributes requested;
    const auto from = to == 3 ? hw::QpState::Rtr : hw::QpState::Init;
    describe_change(*change, caps, {}, {}, from, {.state = to}, requested);
    EXPECT_FALSE(change->selects(hw::QPCEX_STASH));
  }
}

void expect_cqc(u32 flags, u32 qpc_size, u8 byte_7) {
  const Caps caps{.flags = flags, .qpc = {.entry_size = qpc_size}, .cqe_size = 64};
  const Placement ring{0x7'0040, 12, 1, 0x1234'5000, 0x6789'a000};
  const hw::Cqc cqc = cq_context(caps, {.cqn = 0x0a0b0c, .depth = 128, .ceqn = 1, .ring = ring});
  // clang-format off
  const std::array<u8, 64> expected{
      0x01, 0x87, 0x00, 0x00,  0x0c, 0x0b, 0x0a, byte_7,
      0x45, 0x23, 0x01, 0x00,  0x00, 0x00, 0x00, 0x40,
      0x9a, 0x78, 0x06, 0x00,  0x00, 0x00, 0x00, 0x00,
      0x00, 0x00, 0x00, 0x00,  0x00, 0x00, 0x00, 0x00,
      0x08, 0xe0};
  // clang-format on
  EXPECT_MEMEQ(&cqc, expected.data(), sizeof(cqc));
}

TEST(stash, cqc_with_the_capability_has_bit_63_whatever_the_qpc_size) {
  expect_cqc(kStashCapability, 512, 0x88);
  expect_cqc(kStashCapability, 256, 0x88);
}

TEST(stash, cqc_without_the_capability_has_not) {
  expect_cqc(0, 512, 0x08);
  expect_cqc(0, 256, 0x08);
}

TEST(stash, the_capability_is_bit_5_of_the_extended_flags) {
  CapsAnswers answers{};
  EXPECT_FALSE(decode_caps(answers, {.vectors = 3}, hw::kPageShift).has(hw::Capability::Stash));
  answers.d.words[1] = 0x0020'0000;
  EXPECT_EQ(decode_caps(answers, {.vectors = 3}, hw::kPageShift).flags, kStashCapability);
  EXPECT_TRUE(decode_caps(answers, {.vectors = 3}, hw::kPageShift).has(hw::Capability::Stash));
}

}  // namespace
}  // namespace hnsx::driver
