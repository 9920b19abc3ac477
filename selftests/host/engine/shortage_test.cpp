// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The engine's use of memory and of the CPU stays bounded, whatever it is given or denied.
#include "fixture.hpp"
#include "queue/doorbell.hpp"

namespace hnsx::test {
namespace {

using Shortage = Scripted;

// A QP whose send ring has `depth` slots, which the test fills by itself.
class DeepQp {
 public:
  DeepQp(Device& device, const Peer& peer, u32 depth)
      : depth_(depth),
        ring_((depth + 2 * Qp::kLayout.bytes() / sizeof(SendWqe)) * sizeof(SendWqe)),
        qp(
            device,
            [&](QpChange& change) {
              hr_reg_write(change, QPC_SQ_SHIFT, log2_ceil(depth));
              hr_reg_write(change, QPC_WQE_SGE_BA, ring_.table());
            },
            2 * depth) {
    qp.connect(peer.address(), Peer::kQpn);
  }

  // Fills the ring: `first`, and then copies of `rest`.
  void post(const SendWqe& first, const SendWqe& rest) {
    for (u32 slot = 0; slot < depth_; slot++)
      *reinterpret_cast<SendWqe*>(ring_.at(slot * sizeof(SendWqe))) = slot == 0 ? first : rest;
    qp.device.ring(queue::sq_doorbell(qp.qpn, depth_, 0));
  }

  u32 poll_all() {
    u32 count = 0;
    while (qp.send_cq.poll()) count++;
    return count;
  }

 private:
  const u32 depth_;
  Pages ring_;

 public:
  Qp qp;
};

TEST_F(Shortage, AQpThatCannotCopyItsWorkWaitsAndTriesAgain) {
  u32 attempts = 0;
  sim::fail_allocations([&attempts] { return ++attempts != 0; });
  qp.post(request(WqeOpcode::Send), {});
  EXPECT_TRUE(peer.listen(100 * kMillisecond).empty());
  EXPECT_LT(attempts, 20U);

  sim::fail_allocations({});
  EXPECT_EQ(peer.listen(20 * kMillisecond).size(), 1U);
}

TEST_F(Shortage, CommandsNeedNoAtomicMemory) {
  const size_t before = sim::atomic_allocations();
  const Device other(network, ipv4(3));
  const Mr region(device, 1);
  Qp connected(device);
  connected.connect(peer.address(), Peer::kQpn);
  EXPECT_EQ(sim::atomic_allocations(), before);
}

TEST_F(Shortage, ADeepQueueIsFlushedInSlices) {
  constexpr u32 kDepth = 4096;
  DeepQp deep(device, peer, kDepth);
  deep.post(request(WqeOpcode::Send), request(WqeOpcode::Send));
  settle();

  u32 flushed = 0;
  u32 longest_slice = 0;
  sim::after_each_tasklet([&] {
    const u32 slice = deep.poll_all();
    flushed += slice;
    longest_slice = std::max(longest_slice, slice);
  });
  peer.send(deep.qp, {.operation = Operation::Ack, .syndrome = syndrome_of(NakCode::RemoteAccess)});
  sim::run_for(kSecond);
  sim::after_each_tasklet({});
  EXPECT_EQ(flushed, kDepth);
  EXPECT_LE(longest_slice, 512U);
}

TEST_F(Shortage, AFlushByCommandIsWholeWhenItReturns) {
  constexpr u32 kDepth = 4096;
  DeepQp deep(device, peer, kDepth);
  QpChange change;
  hr_reg_write(change, QPC_SQ_PRODUCER_IDX, kDepth);
  ASSERT_TRUE(deep.qp.move_to(QpState::Error, change));
  EXPECT_EQ(deep.poll_all(), kDepth);
}

// Invalidations take no place in the window, and wait behind a SEND that is never acknowledged.
TEST_F(Shortage, OnlySoManyWqesAreCopiedAtOnce) {
  constexpr u32 kDepth = 4096;
  const Mr fast(device, 1, Mr::for_fast_registration);
  SendWqe invalidation = request(WqeOpcode::LocalInvalidate);
  hr_reg_write(invalidation, WQE_INV_KEY, fast.key());
  DeepQp deep(device, peer, kDepth);
  const size_t idle = sim::live_allocations();
  deep.post(request(WqeOpcode::Send), invalidation);
  sim::run_for(10 * kMillisecond);
  EXPECT_LE(sim::live_allocations() - idle, 256U);

  peer.send(deep.qp, {.operation = Operation::Ack, .syndrome = engine::kPlainAck});
  sim::run_for(10 * kMillisecond);
  EXPECT_EQ(deep.poll_all(), kDepth);
  EXPECT_EQ(deep.qp.state(), QpState::Rts);
}

// Each WQE claims the same kilobyte of the extended ring.
TEST_F(Shortage, CopiesHoldNoMoreDataThanTheRingsCould) {
  SendWqe greedy = request(WqeOpcode::Send);
  hr_reg_enable(greedy, WQE_INLINE);
  hr_reg_enable(greedy, WQE_INL_TYPE);
  hr_reg_write(greedy, WQE_MSG_LEN, 1024);
  for (u32 i = 0; i < Qp::kDepth; i++) qp.post_as_is(greedy);
  const size_t sent = peer.listen(kMillisecond).size();
  EXPECT_GE(sent, Qp::kLayout.sge_bytes() / 1024);
  EXPECT_LE(sent, (Qp::kLayout.sq_bytes() + Qp::kLayout.sge_bytes()) / 1024);
}

}  // namespace
}  // namespace hnsx::test
