// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The extended SGE ring, full and for many laps, in a buffer whose pages lie apart. ASan catches
// any access that runs past a page, and so any that runs past the ring.
#include <gtest/gtest.h>
#include <infiniband/verbs.h>

#include <deque>
#include <random>

#include "queue/send_ring.hpp"

namespace hnsx::queue {
namespace {

using Bytes = std::vector<u8>;

constexpr u32 kDepth = 64;
constexpr u32 kMaxSge = 6;
constexpr u32 kMaxInline = 128;

struct PagedBuffer {
  u8* at(size_t offset) const { return &pages->at(offset / 4096)[offset % 4096]; }

  std::vector<Bytes>* pages;
};

class ExtendedRingTest : public testing::TestWithParam<hw::Service> {
 protected:
  bool datagram() const { return GetParam() == hw::Service::Ud; }

  // Posts for 100 laps of the SQ. Each WQE is checked as late as can be, when the SQ is full.
  template <class Post>
  void run(Post post) {
    std::deque<Bytes> expected;
    for (u32 index = 0; index < 100 * kDepth; index++) {
      if (index >= kDepth) {
        ASSERT_EQ(in_extended_ring(index % kDepth, expected.front().size()), expected.front())
            << index;
        ASSERT_EQ(ring.retire(index % kDepth), index - kDepth);
        expected.pop_front();
      }
      hw::SendWqe wqe = begin_wqe(hw::WqeOpcode::Send, 0);
      expected.push_back(post(wqe, index));
    }
  }

  Bytes in_extended_ring(u32 slot, size_t length) const {
    const auto& wqe = *entry_at<hw::SendWqe>(buffer_, slot * 64);
    const size_t start = hr_reg_read(wqe, hw::WQE_MSG_START_SGE_IDX) * 16;
    Bytes found(length);
    for (size_t i = 0; i < length; i++)
      found[i] = *buffer_.at(layout_.sge_offset() + (start + i) % (layout_.sge_depth * 16));
    return found;
  }

 private:
  const hw::QpLayout layout_{
      kDepth,
      hw::extended_ring_depth(kDepth, hw::extended_sges_for(GetParam(), kMaxSge, kMaxInline))};
  std::vector<Bytes> pages_{layout_.bytes() / 4096, Bytes(4096)};
  const PagedBuffer buffer_{&pages_};
  std::array<u64, kDepth> wr_ids_;

 protected:
  SendRing<PagedBuffer> ring{buffer_, layout_, {GetParam(), kMaxSge, kMaxInline}, wr_ids_.data()};
  std::mt19937 random{1};
};

TEST_P(ExtendedRingTest, InlineDataOfEverySizeArrivesExactly) {
  const u32 shortest = datagram() ? 9 : 33;
  run([&](hw::SendWqe& wqe, u32 index) {
    // Later on mostly the longest, so that the ring is full to the last slot at many alignments.
    const bool longest = index > 50 * kDepth && index % 101 != 0;
    Bytes payload(longest ? kMaxInline : shortest + index % (kMaxInline - shortest + 1));
    for (u8& byte : payload) byte = random();
    const u32 size = payload.size();
    const u32 cut = random() % (size + 1);
    const auto address = reinterpret_cast<u64>(payload.data());
    const ibv_sge segments[] = {{address, cut}, {}, {address + cut, size - cut}};
    EXPECT_EQ(ring.post_inline(wqe, index, std::span<const ibv_sge>(segments)), Posted::Ok);
    return payload;
  });
}

TEST_P(ExtendedRingTest, SgesWrap) {
  run([&](hw::SendWqe& wqe, u32 index) {
    std::vector<ibv_sge> segments(1 + random() % kMaxSge);
    Bytes extended;
    for (u32 i = 0; i < segments.size(); i++) {
      segments[i] = {.addr = index, .length = i + 1, .lkey = ~index};
      const auto entry = std::bit_cast<std::array<u8, 16>>(std::array{i + 1, ~index, index, 0U});
      if (datagram() || i >= 2) extended.insert(extended.end(), entry.begin(), entry.end());
    }
    EXPECT_EQ(ring.post(wqe, index, std::span<const ibv_sge>(segments)), Posted::Ok);
    return extended;
  });
}

INSTANTIATE_TEST_SUITE_P(Services, ExtendedRingTest,
                         testing::Values(hw::Service::Rc, hw::Service::Ud), [](const auto& test) {
                           return test.param == hw::Service::Rc ? "Rc" : "Ud";
                         });

}  // namespace
}  // namespace hnsx::queue
