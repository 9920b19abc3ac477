// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// WQEs against literal words, and what posting refuses.
#include <numeric>

#include "fixture.hpp"

namespace hnsx::test {
namespace {

constexpr ibv_sge kFirst{0x1111'2222'3333'4444, 100, 0xaa00};
constexpr ibv_sge kSecond{0x5555'6666'7777'8888, 7, 0xbb00};
constexpr ibv_sge kThird{0x9999'aaaa'bbbb'cccc, 1, 0xcc00};
constexpr ibv_sge kEmpty{0xdead, 0, 0xdd00};
constexpr ibv_sge kResult{0x1000, 8, 0xee00};

// After an SQ of 64 WQEs.
constexpr size_t kSecondRing = 4096;

class Post : public ProviderTest {
 protected:
  using Words = std::vector<u32>;

  void SetUp() override {
    open();
    std::iota(data_.begin(), data_.end(), 1);
  }

  Words wqe(const ibv_qp* qp, u32 slot = 0) { return read(qp, slot * 64, 16); }

  Words read(const ibv_qp* qp, size_t offset, size_t count) {
    const std::span found = words(qp, offset, count);
    return {found.begin(), found.end()};
  }

  // Of the bytes 1, 2, 3 and so on.
  ibv_sge bytes(u32 from, u32 length) const {
    return {reinterpret_cast<u64>(&data_[from]), length};
  }

 private:
  std::array<u8, 128> data_;
};

TEST_F(Post, SendWithImmediateAndEveryFlag) {
  ibv_qp* qp = ready_qp();
  ASSERT_EQ(post(qp,
                 {.opcode = IBV_WR_SEND_WITH_IMM,
                  .send_flags = IBV_SEND_SIGNALED | IBV_SEND_FENCE | IBV_SEND_SOLICITED,
                  .imm_data = htobe32(0x01020304)},
                 {kFirst, kSecond}),
            0);
  EXPECT_EQ(wqe(qp),
            (Words{0x0d82, 107, 0x01020304, 0x02000000, 0, 0, 0, 0,  //
                   100, 0xaa00, 0x33334444, 0x11112222, 7, 0xbb00, 0x77778888, 0x55556666}));
}

TEST_F(Post, WriteAndRead) {
  ibv_qp* qp = ready_qp();
  for (const auto& [opcode, first_word] : {std::pair{IBV_WR_RDMA_WRITE, 0x83U},
                                           {IBV_WR_RDMA_WRITE_WITH_IMM, 0x84},
                                           {IBV_WR_RDMA_READ, 0x85}}) {
    ASSERT_EQ(post(qp, {.opcode = opcode, .wr = {.rdma = {0xa'0000'000b, 0x4200}}}, {kThird}), 0);
    EXPECT_EQ(wqe(qp, first_word - 0x83),
              (Words{first_word, 1, 0, 0x01000000, 0, 0x4200, 0xb, 0xa,  //
                     1, 0xcc00, 0xbbbbcccc, 0x9999aaaa, 0, 0, 0, 0}));
  }
}

TEST_F(Post, Atomics) {
  ibv_qp* qp = ready_qp();
  ibv_send_wr request{.opcode = IBV_WR_ATOMIC_CMP_AND_SWP,
                      .wr = {.atomic = {.remote_addr = 0x2000,
                                        .compare_add = 0x1'0000'0002,
                                        .swap = 0x3'0000'0004,
                                        .rkey = 0x4200}}};
  ASSERT_EQ(post(qp, request, {kResult}), 0);
  EXPECT_EQ(wqe(qp, 0), (Words{0x86, 8, 0, 0x01000000, 0, 0x4200, 0x2000, 0, 8, 0xee00, 0x1000, 0,
                               4, 3, 2, 1}));
  request.opcode = IBV_WR_ATOMIC_FETCH_AND_ADD;
  ASSERT_EQ(post(qp, request, {kResult}), 0);
  EXPECT_EQ(wqe(qp, 1), (Words{0x87, 8, 0, 0x01000000, 0, 0x4200, 0x2000, 0, 8, 0xee00, 0x1000, 0,
                               2, 1, 0, 0}));
}

TEST_F(Post, WideAtomicsKeepTheirOperandsInTheExtendedRing) {
  ibv_qp* qp = ready_qp({64, 0, 4, 0, 0});
  constexpr ibv_sge kWideResult{0x1000, 16, 0xee00};
  ibv_send_wr request{.opcode = IBV_WR_ATOMIC_CMP_AND_SWP,
                      .wr = {.atomic = {0x2000, bytes(0, 16).addr, bytes(16, 16).addr, 0x4200}}};
  ASSERT_EQ(post(qp, request, {kWideResult}), 0);
  request.opcode = IBV_WR_ATOMIC_FETCH_AND_ADD;
  ASSERT_EQ(post(qp, request, {kWideResult}), 0);

  EXPECT_EQ(wqe(qp, 1), (Words{0x87, 16, 0, 0x01000000, 2, 0x4200, 0x2000, 0, 16, 0xee00, 0x1000, 0,
                               0, 0, 0, 0}));
  EXPECT_EQ(read(qp, kSecondRing, 16),
            (Words{0x14131211, 0x18171615, 0x1c1b1a19, 0x201f1e1d,  //
                   0x04030201, 0x08070605, 0x0c0b0a09, 0x100f0e0d,  //
                   0x04030201, 0x08070605, 0x0c0b0a09, 0x100f0e0d, 0, 0, 0, 0}));
}

TEST_F(Post, Invalidations) {
  ibv_qp* qp = ready_qp();
  ASSERT_EQ(post(qp, {.opcode = IBV_WR_SEND_WITH_INV, .invalidate_rkey = 0x4200}), 0);
  ASSERT_EQ(post(qp, {.opcode = IBV_WR_LOCAL_INV, .invalidate_rkey = 0x4300}), 0);
  EXPECT_EQ(read(qp, 0, 4), (Words{0x81, 0, 0x4200, 0}));
  EXPECT_EQ(read(qp, 64, 4), (Words{0x8b, 0, 0x4300, 0}));
}

TEST_F(Post, EmptySgesAreSkippedAndTheThirdGoesToTheExtendedRing) {
  ibv_qp* qp = ready_qp({64, 0, 4, 0, 0});
  for (int i = 0; i < 2; i++)
    ASSERT_EQ(post(qp, {.opcode = IBV_WR_SEND}, {kFirst, kEmpty, kSecond, kThird}), 0);
  EXPECT_EQ(wqe(qp, 1),
            (Words{0x80, 108, 0, 0x03000000, 1, 0, 0, 0,  //
                   100, 0xaa00, 0x33334444, 0x11112222, 7, 0xbb00, 0x77778888, 0x55556666}));
  EXPECT_EQ(read(qp, kSecondRing + 16, 4), (Words{1, 0xcc00, 0xbbbbcccc, 0x9999aaaa}));
}

TEST_F(Post, InlineDataLeavesTheWqeAfter32Bytes) {
  ibv_qp* qp = ready_qp({64, 0, 2, 0, 64});
  const ibv_send_wr request{.opcode = IBV_WR_SEND, .send_flags = IBV_SEND_INLINE};
  ASSERT_EQ(post(qp, request, {bytes(0, 3), bytes(3, 29)}), 0);
  ASSERT_EQ(post(qp, request, {bytes(0, 33)}), 0);
  EXPECT_EQ(wqe(qp, 0), (Words{0x1080, 32, 0, 0, 0, 0, 0, 0, 0x04030201, 0x08070605, 0x0c0b0a09,
                               0x100f0e0d, 0x14131211, 0x18171615, 0x1c1b1a19, 0x201f1e1d}));
  EXPECT_EQ(read(qp, 64, 5), (Words{0x1080, 33, 0, 0x03000000, 0x80000000}));
  EXPECT_EQ(read(qp, kSecondRing + 28, 2), (Words{0x201f1e1d, 0x21}));
}

TEST_F(Post, OwnerBitFlipsOnTheSecondLap) {
  ibv_qp* qp = ready_qp();
  for (int i = 0; i < 64; i++) ASSERT_EQ(post_send(qp), 0);
  complete_send(qp, 0);
  drain();
  ASSERT_EQ(post(qp, {.opcode = IBV_WR_RDMA_WRITE}), 0);
  EXPECT_EQ(wqe(qp, 0)[0], 0x03U);
  EXPECT_EQ(wqe(qp, 1)[0], 0x80U);
}

TEST_F(Post, SignalAllSetsTheCqeBit) {
  ibv_qp* qp = make_qp({.cap = kSmall, .qp_type = IBV_QPT_RC, .sq_sig_all = 1});
  move_to(qp, IBV_QPS_RTS);
  ASSERT_EQ(post_send(qp), 0);
  EXPECT_EQ(wqe(qp)[0], 0x180U);
}

TEST_F(Post, BadRequestsAreRefusedAndLeaveNoTrace) {
  ibv_qp* qp = ready_qp();
  constexpr ibv_sge kHuge{0, 0x80000000, 0};
  EXPECT_EQ(post(qp, {.opcode = IBV_WR_TSO}), EINVAL);
  EXPECT_EQ(post(qp, {.opcode = IBV_WR_SEND}, {kFirst, kSecond, kThird}), EINVAL);
  EXPECT_EQ(post(qp, {.opcode = IBV_WR_SEND}, {kHuge, kHuge}), EINVAL);
  EXPECT_EQ(post(qp, {.opcode = IBV_WR_SEND, .send_flags = IBV_SEND_INLINE}, {bytes(0, 33)}),
            EINVAL);
  EXPECT_EQ(post(qp, {.opcode = IBV_WR_RDMA_READ, .send_flags = IBV_SEND_INLINE}), EINVAL);
  EXPECT_EQ(post(qp, {.opcode = IBV_WR_ATOMIC_FETCH_AND_ADD}), EINVAL);
  EXPECT_EQ(post(qp, {.opcode = IBV_WR_ATOMIC_FETCH_AND_ADD}, {kSecond}), EINVAL);
  ibv_send_wr negative{.num_sge = -1, .opcode = IBV_WR_SEND};
  ibv_send_wr* refused = nullptr;
  EXPECT_EQ(ibv_post_send(qp, &negative, &refused), EINVAL);
  EXPECT_EQ(wqe(qp), Words(16));
  EXPECT_EQ(*pointer_at<u32>(in_kernel(qp).driver.sdb_addr), 0U);
}

TEST_F(Post, AChainIsPostedUpToTheRequestThatDoesNotFit) {
  ibv_qp* qp = ready_qp();
  std::vector<ibv_send_wr> chain(66, {.opcode = IBV_WR_SEND});
  for (size_t i = 1; i < chain.size(); i++) chain[i - 1].next = &chain[i];
  kernel.commands.clear();
  ibv_send_wr* refused = nullptr;
  EXPECT_EQ(ibv_post_send(qp, chain.data(), &refused), ENOMEM);
  EXPECT_EQ(refused, &chain[64]);
  EXPECT_EQ(*pointer_at<u32>(in_kernel(qp).driver.sdb_addr), 64U);
  EXPECT_THAT(kernel.commands, ElementsAre(FakeKernel::kWake));
}

TEST_F(Post, ReceivesNeedInitAndSendsNeedRts) {
  ibv_qp* qp = make_qp({.cap = kSmall, .qp_type = IBV_QPT_RC});
  EXPECT_EQ(post_receive(qp), EINVAL);
  EXPECT_EQ(post_send(qp), EINVAL);
  for (const ibv_qp_state state : {IBV_QPS_INIT, IBV_QPS_RTR}) {
    move_to(qp, state);
    EXPECT_EQ(post_receive(qp), 0);
    EXPECT_EQ(post_send(qp), EINVAL);
  }
}

TEST_F(Post, AReceiveZeroesTheSgesThatItDoesNotUse) {
  ibv_qp* qp = ready_qp();
  for (int i = 0; i < 64; i++) ASSERT_EQ(post_receive(qp, 0, {kFirst, kSecond}), 0);
  EXPECT_EQ(post_receive(qp), ENOMEM);
  complete_receive(qp);
  drain();
  EXPECT_EQ(post_receive(qp, 0, {kFirst, kSecond, kThird}), EINVAL);
  ASSERT_EQ(post_receive(qp, 0, {kEmpty, kThird}), 0);
  EXPECT_EQ(read(qp, kSecondRing, 9), (Words{1, 0xcc00, 0xbbbbcccc, 0x9999aaaa, 0, 0, 0, 0, 100}));
}

class PostDatagram : public Post {
 protected:
  void SetUp() override {
    Post::SetUp();
    qp = ready_qp({64, 0, 2, 0, 16}, IBV_QPT_UD);
    ibv_ah_attr path{
        .grh = {.flow_label = 0xabcde, .sgid_index = 3, .hop_limit = 64, .traffic_class = 0x6a},
        .sl = 5,
        .is_global = 1,
        .port_num = 1};
    std::iota(std::begin(path.grh.dgid.raw), std::end(path.grh.dgid.raw), 0x10);
    request.wr.ud = {ibv_create_ah(pd, &path), 0x123456, 0x11112222};
  }

  void TearDown() override {
    EXPECT_EQ(ibv_destroy_ah(request.wr.ud.ah), 0);
    Post::TearDown();
  }

  ibv_qp* qp = nullptr;
  ibv_send_wr request{.opcode = IBV_WR_SEND};
};

TEST_F(PostDatagram, TheWqeHasTheAddressAndNoSge) {
  ASSERT_EQ(post(qp, request, {kSecond}), 0);
  EXPECT_EQ(wqe(qp), (Words{0x80, 7, 0, 0x01000055, 0, 0xfcf40000, 0x11112222, 0x123456, 0x1a400000,
                            0x005abcde, 0x05040302, 0x00030706, 0x13121110, 0x17161514, 0x1b1a1918,
                            0x1f1e1d1c}));
  EXPECT_EQ(read(qp, kSecondRing, 4), (Words{7, 0xbb00, 0x77778888, 0x55556666}));
}

TEST_F(PostDatagram, InlineDataLeavesTheSpareBitsAfter8Bytes) {
  request.send_flags = IBV_SEND_INLINE;
  ASSERT_EQ(post(qp, request, {bytes(0, 3), bytes(3, 5)}), 0);
  ASSERT_EQ(post(qp, request, {bytes(0, 9)}), 0);
  EXPECT_EQ(read(qp, 0, 6), (Words{0x1080, 0x02010008, 0, 0x03000055, 0x00060504, 0xfcf40807}));
  EXPECT_EQ(read(qp, 64, 6), (Words{0x1080, 9, 0, 0x01000055, 0x80000000, 0xfcf40000}));
  EXPECT_EQ(read(qp, kSecondRing, 3), (Words{0x04030201, 0x08070605, 0x09}));
}

TEST_F(PostDatagram, AControlledQkeyBecomesTheQps) {
  ibv_qp_attr attributes{.qkey = 0x77};
  ASSERT_EQ(ibv_modify_qp(qp, &attributes, IBV_QP_QKEY), 0);
  request.wr.ud.remote_qkey = 0x80000001;
  ASSERT_EQ(post(qp, request), 0);
  EXPECT_EQ(wqe(qp)[6], 0x77U);
}

TEST_F(PostDatagram, NeedsASendAndAnAddress) {
  EXPECT_EQ(post(qp, {.opcode = IBV_WR_SEND}), EINVAL);
  request.opcode = IBV_WR_RDMA_WRITE;
  EXPECT_EQ(post(qp, request), EINVAL);
}

class PostOnHip08 : public Post {
  void SetUp() override {
    kernel.revision = hw::kRevisionHip08;
    kernel.slots = false;
    kernel.features = 0;
    Post::SetUp();
  }
};

TEST_F(PostOnHip08, ASpareSgeEndsTheReceiveList) {
  ibv_qp* qp = ready_qp();
  EXPECT_EQ(in_kernel(qp).max_recv_sge, 3U);
  EXPECT_EQ(post_receive(qp, 0, {kFirst, kFirst, kFirst, kFirst}), EINVAL);
  ASSERT_EQ(post_receive(qp, 1, {kThird}), 0);
  ASSERT_EQ(post_receive(qp, 2), 0);
  EXPECT_EQ(read(qp, kSecondRing, 8),
            (Words{1, 0xcc00, 0xbbbbcccc, 0x9999aaaa, 0x80000000, 0, 0, 0}));
  complete_receive(qp);
  complete_receive(qp);
  EXPECT_THAT(drain(), ElementsAre(1, 2));
}

TEST_F(PostOnHip08, ThereIsNoLocalInvalidate) {
  EXPECT_EQ(post(ready_qp(), {.opcode = IBV_WR_LOCAL_INV}), EINVAL);
}

}  // namespace
}  // namespace hnsx::test
