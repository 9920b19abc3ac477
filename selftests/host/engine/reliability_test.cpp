// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Random RC traffic in both directions, checked against a model: each request takes effect once, in
// order and with its exact data, whatever the network does.
#include <deque>

#include "fixture.hpp"

namespace hnsx::test {
namespace {

constexpr u32 kRequests = 96;
constexpr u32 kInFlight = 24;
constexpr u32 kShortSlot = 3 * kPageSize;
constexpr u32 kLongSlot = 160 * 1024;  // more than a window, a READ request or a local run

// Requests in flight have slots of their own. Slot 0 is the long one.
constexpr u32 offset_of(u32 slot) { return slot == 0 ? 0 : kLongSlot + (slot - 1) * kShortSlot; }
constexpr u32 kRegionSize = offset_of(kInFlight);

// One direction of a connection, and what it should come to.
class Stream {
 public:
  Stream(Qp& from, Qp& to, u32 seed) : from_(from), to_(to), random_(seed) {}

  bool finished() const { return completed_ == kRequests; }

  void step() {
    while (const auto completion = to_.poll_receive()) check_receive(*completion);
    while (const auto completion = from_.poll_send()) check_send(*completion);
    // Receives come late, so that some requests meet an RNR NAK.
    while (!unposted_receives_.empty() && below(4) != 0) {
      to_.post_receive(unposted_receives_.front());
      unposted_receives_.pop_front();
    }
    while (posted_ < kRequests && posted_ - completed_ < kInFlight) post();
  }

  void check_totals() {
    EXPECT_EQ(counter_.word(0), count_);
    EXPECT_TRUE(arrivals_.empty());
    EXPECT_TRUE(from_.send_cq.empty() && to_.receive_cq.empty());
  }

 private:
  struct Request {
    u32 id;
    WqeOpcode opcode;
    Bytes data;
    bool fetches;
    u32 offset() const { return offset_of(id % kInFlight); }
  };

  u32 below(u32 limit) { return random_() % limit; }

  u32 pick_length(u32 id) {
    if (id % kInFlight == 0) return below(std::min(kLongSlot, 200 * mtu_) + 1);
    const u32 lengths[] = {0, below(Qp::kMaxInline), mtu_ * (1 + below(3)), below(3 * mtu_)};
    return lengths[below(std::size(lengths))];
  }

  Sges scatter(const Mr& mr, u32 offset, u32 length) {
    Sges sges;
    for (u32 left = 1 + below(Qp::kMaxSges); left > 0; left--) {
      const u32 piece = left == 1 ? length : below(length + 1);
      sges.push_back(mr.sge(offset, piece));
      offset += piece;
      length -= piece;
    }
    return sges;
  }

  void post() {
    using enum WqeOpcode;
    constexpr WqeOpcode kOpcodes[] = {Send, SendWithImm, Write,      WriteWithImm,
                                      Read, FetchAdd,    CompareSwap};
    const u32 id = posted_++;
    const WqeOpcode opcode = kOpcodes[below(std::size(kOpcodes))];
    const bool atomic = opcode == FetchAdd || opcode == CompareSwap;
    Request work{id, opcode, pattern(pick_length(id), random_()), atomic || opcode == Read};

    const bool signalled = id % 8 == 7 || below(2) == 0;
    static_assert(kRequests % 8 == 0);
    SendWqe wqe = queue::begin_wqe(
        opcode, (signalled ? queue::kSendSignaled : 0) | (below(8) == 0 ? queue::kSendFence : 0));
    hr_reg_write(wqe, WQE_IMMTDATA, id);
    if (atomic)
      post_atomic(wqe, work);
    else
      post_transfer(wqe, work);
    if (signalled) signalled_.push_back(id);
    in_flight_.push_back(std::move(work));
  }

  // Each atomic's result depends on all before it, so one that ran twice or out of turn shows.
  void post_atomic(SendWqe& wqe, Request& work) {
    const auto before = std::bit_cast<std::array<u8, sizeof(u64)>>(count_);
    work.data.assign(before.begin(), before.end());
    const u64 operand = u64{random_()} << 32 | random_();
    if (work.opcode == WqeOpcode::FetchAdd) {
      queue::set_fetch_add(wqe, operand);
      count_ += operand;
    } else if (below(2) == 0) {
      queue::set_compare_swap(wqe, std::exchange(count_, operand), operand);
    } else {
      queue::set_compare_swap(wqe, ~count_, operand);
    }
    queue::set_remote(wqe, Mr::kStart, counter_.key());
    from_.post(wqe, {local_.sge(work.offset(), sizeof(u64))});
  }

  void post_transfer(SendWqe& wqe, const Request& work) {
    const u32 length = work.data.size();
    queue::set_remote(wqe, Mr::kStart + work.offset(), remote_.key());
    if (!work.fetches && length <= Qp::kMaxInline && below(2) == 0) {
      from_.post_inline(wqe, work.data);
    } else {
      (work.fetches ? remote_ : local_).write(work.offset(), work.data);
      from_.post(wqe, scatter(local_, work.offset(), length));
    }
    if (work.fetches || work.opcode == WqeOpcode::Write) return;
    arrivals_.push_back(work);
    unposted_receives_.push_back(
        work.opcode == WqeOpcode::WriteWithImm ? Sges{} : scatter(remote_, work.offset(), length));
  }

  void check_data(const Request& work) {
    const Mr& target = work.fetches ? local_ : remote_;
    EXPECT_TRUE(target.read(work.offset(), work.data.size()) == work.data)
        << "request " << work.id << ", opcode " << static_cast<int>(work.opcode);
  }

  void check_receive(const Completion& completion) {
    ASSERT_EQ(completion.status(), CqeStatus::Success);
    ASSERT_FALSE(arrivals_.empty());
    const Request& work = arrivals_.front();
    EXPECT_EQ(completion.wr_id, received_++);
    EXPECT_EQ(completion.bytes(), work.data.size());
    EXPECT_EQ(queue::has_immediate(completion.cqe), work.opcode != WqeOpcode::Send);
    EXPECT_TRUE(work.opcode == WqeOpcode::Send || completion.immediate_or_key() == work.id);
    check_data(work);
    arrivals_.pop_front();
  }

  void check_send(const Completion& completion) {
    ASSERT_EQ(completion.status(), CqeStatus::Success) << "request " << completion.wr_id;
    ASSERT_FALSE(signalled_.empty());
    ASSERT_EQ(completion.wr_id, signalled_.front());
    signalled_.pop_front();
    for (; completed_ <= completion.wr_id; completed_++) {
      check_data(in_flight_.front());
      in_flight_.pop_front();
    }
  }

  Qp& from_;
  Qp& to_;
  std::minstd_rand random_;
  const u32 mtu_ = bytes_of(hr_reg_read(from_.query(), QPC_MTU));
  Mr local_{from_.device, kRegionSize};
  Mr remote_{to_.device, kRegionSize};
  Mr counter_{to_.device, sizeof(u64)};

  std::deque<Request> in_flight_;
  std::deque<Request> arrivals_;
  std::deque<u32> signalled_;
  std::deque<Sges> unposted_receives_;
  u32 posted_ = 0;
  u32 completed_ = 0;
  u32 received_ = 0;
  u64 count_ = 0;
};

// Each seed has another path MTU and limit on READs, and starts shortly before the PSN wraps.
class Reliability : public EngineTest, public testing::WithParamInterface<u32> {
 protected:
  static constexpr sim::Faults kBadNetwork{
      .loss = 0.03, .duplication = 0.03, .reordering = 0.03, .corruption = 0.01};

  void exercise(Device& near, Device& far, double allocation_failure = 0) {
    const u32 seed = GetParam();
    const auto vary = [seed](QpChange& change) {
      hr_reg_write(change, QPC_MTU, static_cast<Mtu>(1 + seed % 5));
      hr_reg_write(change, QPC_SR_MAX, 4 - seed % 3 * 2);
    };
    Link link(near, far, vary, 0xffffff - 13 * seed);
    Stream out(link.client, link.server, 2 * seed + 1);
    Stream back(link.server, link.client, 2 * seed + 2);
    const size_t idle = sim::live_allocations();

    sim::fail_allocations([random = std::mt19937(seed), allocation_failure]() mutable {
      return std::bernoulli_distribution(allocation_failure)(random);
    });
    const auto step = [&] {
      out.step();
      back.step();
      return (out.finished() && back.finished()) || HasFailure();
    };
    EXPECT_TRUE(sim::run_until(step, 600 * kSecond));
    sim::fail_allocations({});

    sim::run_for(kSecond);
    out.check_totals();
    back.check_totals();
    EXPECT_EQ(sim::live_allocations(), idle + 2);  // each QP has a history of its replies
    EXPECT_TRUE(near.events.empty() && far.events.empty());
  }

  sim::Network seeded{GetParam()};
};

TEST_P(Reliability, NeedsNoTimeoutOnAGoodNetwork) {
  Device near(seeded, ipv6(1));
  Device far(seeded, ipv6(2));
  exercise(near, far);
  EXPECT_EQ(near.counter(Counter::AckTimeouts) + far.counter(Counter::AckTimeouts), 0U);
}

TEST_P(Reliability, SurvivesABadNetwork) {
  seeded.faults = kBadNetwork;
  Device near(seeded, ipv4(1));
  Device far(seeded, ipv4(2));
  exercise(near, far);
  for (const Counter counter :
       {Counter::Retransmissions, Counter::RxDuplicates, Counter::RxOutOfSequence})
    EXPECT_GT(near.counter(counter), 0U);
}

TEST_P(Reliability, TakesBatchesWhole) {
  seeded.keeps_batches = true;
  const auto address = GetParam() % 2 == 0 ? ipv4 : ipv6;
  Device near(seeded, address(1));
  Device far(seeded, address(2));
  exercise(near, far);
  EXPECT_GT(seeded.gso_batches, 0U);
  EXPECT_EQ(far.counter(Counter::RxIcrcErrors), 0U);
  EXPECT_EQ(far.counter(Counter::RxPackets), near.counter(Counter::TxPackets));
  EXPECT_EQ(far.counter(Counter::RxBytes), near.counter(Counter::TxBytes));
}

TEST_P(Reliability, SurvivesABadNetworkThatKeepsBatchesWhole) {
  seeded.keeps_batches = true;
  seeded.faults = kBadNetwork;
  Device near(seeded, ipv4(1));
  Device far(seeded, ipv4(2));
  exercise(near, far, 0.01);
  EXPECT_GT(far.counter(Counter::RxOutOfSequence), 0U);
}

// The queues hold from two packets up, so the window passes through every small size.
TEST_P(Reliability, SurvivesABadNetworkBehindShortQueues) {
  seeded.faults = kBadNetwork;
  const sim::Bottleneck link{100'000'000, 9000U << GetParam()};
  (GetParam() % 2 == 0 ? seeded.in_sender : seeded.in_router) = link;
  seeded.in_router.mark_after = 500 * kMicrosecond;
  Device near(seeded, ipv4(1));
  Device far(seeded, ipv4(2));
  exercise(near, far);
  EXPECT_GT(near.counter(Counter::CongestionEvents), 0U);
}

TEST_P(Reliability, SurvivesLossOfLoopedPackets) {
  seeded.faults = kBadNetwork;
  Device device(seeded, ipv4(1));
  exercise(device, device);
  EXPECT_EQ(device.counter(Counter::LocalCopies), 0U);
}

TEST_P(Reliability, LocalCopyNeedsNoPacketAndNoTimeout) {
  Device device(seeded, ipv4(1), true);
  exercise(device, device);
  EXPECT_EQ(device.counter(Counter::TxPackets), 0U);
  EXPECT_EQ(device.counter(Counter::AckTimeouts), 0U);
}

TEST_P(Reliability, SurvivesShortageOfMemory) {
  Device near(seeded, ipv4(1));
  Device far(seeded, ipv4(2));
  exercise(near, far, 0.05);
  EXPECT_GT(near.counter(Counter::TxErrors), 0U);
}

INSTANTIATE_TEST_SUITE_P(Seed, Reliability, testing::Range(0U, 5U));

}  // namespace
}  // namespace hnsx::test
