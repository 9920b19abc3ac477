// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Frames in bulk: GSO batches on the way out; the backlog and the early frames on the way in.
#include <deque>

#include "engine/datapath/early_frames.hpp"
#include "fixture.hpp"
#include "rig/paged_mr.hpp"

namespace hnsx::test {
namespace {

using engine::EarlyFrames;

class Gso : public EngineTest {
 protected:
  // The receiver checks each ICRC against the headers that segmentation made.
  void write_between(const Gid& from, const Gid& to) {
    constexpr u32 kLength = Link::kRegionSize - 100;
    Device near(network, from);
    Device far(network, to);
    Link link(near, far);
    // So that the window allows the whole message at once.
    const Mr filler(near, 256 << 10), sink(far, 256 << 10);
    perform(link.client, request(WqeOpcode::Write, sink.all()), {filler.all()});
    const u64 packets_before = near.counter(Counter::TxPackets);
    network.gso_batches = 0;

    link.local.write(0, pattern(kLength));
    EXPECT_EQ(perform(link.client, request(WqeOpcode::Write, link.remote.all()),
                      {link.local.sge(0, kLength)}),
              CqeStatus::Success);
    EXPECT_EQ(link.remote.read(0, kLength), pattern(kLength));
    EXPECT_EQ(near.counter(Counter::TxPackets) - packets_before, 12U);
    EXPECT_EQ(far.counter(Counter::RxIcrcErrors), 0U);
  }
};

TEST_F(Gso, AllButTheFirstPacketOfAWriteMakeOneBatch) {
  write_between(ipv4(1), ipv4(2));
  EXPECT_EQ(network.gso_batches, 1U);
}

TEST_F(Gso, RunsOverIpv6) {
  write_between(ipv6(1), ipv6(2));
  EXPECT_EQ(network.gso_batches, 1U);
}

TEST_F(Gso, KeepsToThePortsLimit) {
  network.gso_limit = 4;
  write_between(ipv4(1), ipv4(2));
  EXPECT_EQ(network.gso_batches, 3U);
}

TEST_F(Gso, IsOffAtALimitOfOne) {
  network.gso_limit = 1;
  write_between(ipv4(1), ipv4(2));
  EXPECT_EQ(network.gso_batches, 0U);
}

// A message that the wire is given whole, and cuts into packets.
class Runs : public EngineTest, public testing::WithParamInterface<WqeOpcode> {
 protected:
  static constexpr u32 kSize = Link::kRegionSize;

  // So that the window allows the whole message at once.
  Runs() {
    const Mr filler(near, 256 << 10), sink(far, 256 << 10);
    perform(link.client, request(GetParam(), sink.all()), {filler.all()});
  }

  void post(const Mr& from) {
    target.write(0, Bytes(kSize));
    link.client.post(request(GetParam(), (reads ? from : target).all()),
                     {(reads ? target : from).all()});
  }

  void expect_all_moved() {
    EXPECT_EQ(next_send(link.client).status(), CqeStatus::Success);
    EXPECT_EQ(target.read(), pattern(kSize));
  }

  Device near{network, ipv4(1)};
  Device far{network, ipv4(2)};
  Link link{near, far};
  const bool reads = GetParam() == WqeOpcode::Read;
  Device& sender = reads ? far : near;
  Device& receiver = reads ? near : far;
  Mr& target = reads ? link.local : link.remote;
};

INSTANTIATE_TEST_SUITE_P(Of, Runs, testing::Values(WqeOpcode::Write, WqeOpcode::Read),
                         [](const auto& each) {
                           return each.param == WqeOpcode::Read ? "Read" : "Write";
                         });

TEST_P(Runs, ThePacketsBeforeAnAbsentPageAreSentOnce) {
  PagedMr source(sender, kSize);
  source.present().write(0, pattern(kSize));
  source.unmap(2);
  post(*source);
  ASSERT_TRUE(sim::run_until([this] { return !sender.faults.empty(); }));
  source.resolve(sender.faults.front());
  expect_all_moved();
  EXPECT_EQ(receiver.counter(Counter::RxDuplicates), 0U);
}

TEST_P(Runs, APacketThatFindsNoMemoryDoesNotShiftTheRest) {
  network.gso_limit = 1;
  Mr source(sender, kSize);
  source.write(0, pattern(kSize));
  for (u32 victim = 0; victim < 12; victim++) {
    sim::fail_allocations([left = victim]() mutable { return left-- == 0; });
    post(source);
    expect_all_moved();
  }
  EXPECT_GT(sender.counter(Counter::TxNoMemory), 0U);
}

class Arrivals : public Scripted {
 protected:
  Header addition(u32 psn) const {
    return {.operation = Operation::FetchAdd,
            .psn = psn,
            .rkey = mr.key(),
            .address = Mr::kStart,
            .swap_add = 1};
  }

  // Puts a WRITE of whole packets on the network, to arrive in one batch.
  void send_in_one_batch(const Mr& target, u32 packets) {
    const Bytes message = pattern(packets * kMtu);
    for (u32 psn = 0; psn < packets; psn++) {
      const Header header{.operation = Operation::Write,
                          .first = psn == 0,
                          .last = psn == packets - 1,
                          .psn = psn,
                          .rkey = target.key(),
                          .dma_length = packets * kMtu,
                          .address = Mr::kStart};
      const auto start = message.begin() + size_t{psn} * kMtu;
      network.send(device.address(), peer.frame_for(qp, header, {start, start + kMtu}));
    }
  }
};

TEST_F(Arrivals, EarlyOnesRunOnceAndInOrderWhenTheGapIsFilled) {
  for (const u32 psn : {3, 1, 2, 2}) peer.send(qp, addition(psn));
  EXPECT_EQ(mr.word(0), 0U);
  EXPECT_EQ(sim::live_arrivals(), 3U);

  const auto answers = peer.send(qp, addition(0));
  ASSERT_EQ(answers.size(), 4U);
  for (u32 psn = 0; psn < 4; psn++) {
    EXPECT_EQ(answers[psn].header.psn, psn);
    EXPECT_EQ(answers[psn].header.original, psn);
  }
  EXPECT_EQ(sim::live_arrivals(), 0U);
}

TEST_F(Arrivals, OneThatIsTooEarlyIsNotKept) {
  peer.send(qp, addition(EarlyFrames::kFurthestAhead + 1));
  EXPECT_EQ(sim::live_arrivals(), 0U);
  peer.send(qp, addition(EarlyFrames::kFurthestAhead));
  EXPECT_EQ(sim::live_arrivals(), 1U);
}

TEST_F(Arrivals, AStrangersIsNotKept) {
  Peer(network, ipv4(3)).send(qp, addition(1));
  EXPECT_EQ(sim::live_arrivals(), 0U);
}

TEST_F(Arrivals, EarlyOnesAreLetGoIfTheGapStays) {
  peer.send(qp, addition(1));
  peer.listen(EarlyFrames::kLongestWait);
  EXPECT_EQ(sim::live_arrivals(), 0U);
  peer.send(qp, addition(0));
  EXPECT_EQ(mr.word(0), 1U);
}

TEST_F(Arrivals, ADeviceKeepsOnlySoManyEarlyOnes) {
  std::deque<Qp> qps;
  for (u32 sent = 0; sent <= EarlyFrames::kMostInDevice; sent++) {
    const u32 ahead = 1 + sent % EarlyFrames::kFurthestAhead;
    if (ahead == 1) qps.emplace_back(device).connect(peer.address(), Peer::kQpn);
    network.send(device.address(), peer.frame_for(qps.back(), addition(ahead)));
  }
  settle();
  EXPECT_EQ(sim::live_arrivals(), EarlyFrames::kMostInDevice);
}

TEST_F(Arrivals, AFloodIsPlacedWholeWithFewFramesWaiting) {
  constexpr u32 kPackets = 500;
  const Mr target(device, kPackets * kMtu);
  send_in_one_batch(target, kPackets);
  size_t waiting = 0;
  sim::after(sim::Network::kLatency, [&] { waiting = sim::live_arrivals(); });
  settle();
  EXPECT_GT(waiting, 0U);
  EXPECT_LE(waiting, 256U);
  EXPECT_GT(device.counter(Counter::TxCnps), 0U) << "the sender was not asked to slow down";
  EXPECT_EQ(target.read(), pattern(kPackets * kMtu));
}

}  // namespace
}  // namespace hnsx::test
