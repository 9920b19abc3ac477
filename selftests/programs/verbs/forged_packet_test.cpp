// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A peer that sends what no device would. It speaks for the local node, in whose namespace the
// program must run.

#include <algorithm>

#include "support/fixture.hpp"
#include "support/forger.hpp"
#include "support/wait.hpp"

namespace verbs {
namespace {

constexpr uint8_t kWriteOnly = 0x0a;
constexpr uint8_t kDatagram = 0x64;
constexpr uint32_t kMtu = 1024;
constexpr uint32_t kMadSize = 256;

Bytes random_bytes(size_t size) {
  Bytes bytes(size);
  fill_randomly(bytes);
  return bytes;
}

Forged write_to(const Connection& connection, const Slice& target, uint32_t earlier_packets = 0) {
  Forged packet{.opcode = kWriteOnly,
                .qpn = connection.responder.number(),
                .psn = connection.requester.first_psn() + earlier_packets};
  append_big_endian(packet.body, target.address(), 8);
  append_big_endian(packet.body, target.rkey, 4);
  append_big_endian(packet.body, target.length, 4);
  std::ranges::copy(random_bytes(target.length), back_inserter(packet.body));
  return packet;
}

Forged datagram_to(uint32_t qpn, uint32_t qkey, const Bytes& payload) {
  constexpr uint32_t kSourceQpn = 1;
  Forged packet{.opcode = kDatagram, .qpn = qpn};
  append_big_endian(packet.body, qkey, 4);
  append_big_endian(packet.body, kSourceQpn, 4);
  std::ranges::copy(payload, back_inserter(packet.body));
  return packet;
}

Forged mad(const Bytes& payload) { return datagram_to(1, 0x80010000, payload); }

class FaultsOfAPeer : public TwoNodes {
 protected:
  void TearDown() override {
    EXPECT_TRUE(works(bystander));
    TwoNodes::TearDown();
  }

  testing::AssertionResult lands(const Forged& write, const Slice& target) {
    std::ranges::copy(std::span(write.body).last(target.length), target.model);
    forger.send(write);
    return testing::AssertionResult(
        eventually([&] { return static_cast<bool>(memory_matches_model()); }));
  }

  // Since the test began, and all the counters together.
  testing::AssertionResult counts(uint64_t expected, const std::vector<std::string>& names) {
    uint64_t sum = 0;
    const bool reached = eventually([&] {
      const Counters now = remote.counters();
      sum = 0;
      for (const std::string& name : names) sum += now.at(name) - counters_.at(name);
      return sum >= expected;
    });
    return testing::AssertionResult(reached && sum == expected) << sum << " were counted";
  }

  const Forger forger{local, remote};
  const Connection bystander = connected();

 private:
  const Counters counters_ = remote.counters();
};

TEST_F(FaultsOfAPeer, WhatOtherDevicesAndRoutersVaryIsAccepted) {
  const std::function<void(Forged&)> variants[]{
      [](Forged& packet) { packet.migrated = false; },
      [](Forged& packet) { packet.time_to_live = 1; },
      [](Forged& packet) { packet.type_of_service = 0xff; },
      [](Forged& packet) { packet.ip_id = 0xbeef; },
      [](Forged& packet) { packet.congestion_marks = 0xc0; },
      [](Forged& packet) { packet.pkey = 0x7fff; },
  };
  const Connection connection = connected();
  for (uint32_t i = 0; i < std::size(variants); ++i) {
    const Slice target = remote.take(101);
    Forged packet = write_to(connection, target, i);
    variants[i](packet);
    ASSERT_TRUE(lands(packet, target)) << "variant " << i;
  }
}

TEST_F(FaultsOfAPeer, ADamagedPacketIsCountedAndItsRepeatAccepted) {
  const Connection connection = connected();
  const Slice target = remote.take(100);
  const Forged packet = write_to(connection, target);
  forger.send(packet, [](Bytes& bytes) { bytes[bytes.size() / 2] ^= 1; });
  ASSERT_TRUE(counts(1, {"rx_icrc_errors"}));
  ASSERT_TRUE(memory_matches_model());
  ASSERT_TRUE(lands(packet, target));
}

TEST_F(FaultsOfAPeer, APacketCutAtAnyLengthIsCounted) {
  constexpr uint32_t kWhole = 12 + 16 + 32 + 4;
  const Connection connection = connected();
  const Slice target = remote.take(32);
  const Forged packet = write_to(connection, target);
  for (uint32_t size = 0; size < kWhole; ++size)
    forger.send(packet, [size](Bytes& bytes) { bytes.resize(size); });
  ASSERT_TRUE(counts(kWhole, {"rx_malformed", "rx_icrc_errors"}));
  ASSERT_TRUE(memory_matches_model());
  ASSERT_TRUE(lands(packet, target));
}

TEST_F(FaultsOfAPeer, ARequestOverTheMtuEndsOnlyItsConnection) {
  for (const uint32_t length : {kMtu + 1, 2 * kMtu, 8 * kMtu}) {
    const Connection connection = connected();
    forger.send(write_to(connection, remote.take(length)));
    ASSERT_TRUE(remote.raises(IBV_EVENT_QP_REQ_ERR, connection.responder.get()));
  }
  ASSERT_TRUE(counts(3, {"rx_malformed"}));
}

TEST_F(FaultsOfAPeer, AWrongRkeyEndsOnlyItsConnection) {
  const Slice target = remote.take(64);
  const auto foreign_pd = own(ibv_alloc_pd(remote.context()), "PD");
  const auto foreign = target.register_in(foreign_pd.get(), kFullAccess);
  // The lowest keys are the kernel's, and cover all its memory.
  const uint32_t keys[]{target.rkey ^ 1, foreign->rkey, 0, 1 << 8, 2 << 8, ~0U};
  for (const uint32_t key : keys) {
    const Connection connection = connected();
    Slice wrong = target;
    wrong.rkey = key;
    forger.send(write_to(connection, wrong));
    ASSERT_TRUE(remote.raises(IBV_EVENT_QP_ACCESS_ERR, connection.responder.get())) << key;
  }
  ASSERT_TRUE(counts(std::size(keys), {"rx_refused"}));
}

TEST_F(FaultsOfAPeer, BadDatagramsAreCountedAndCostNoReceive) {
  const Qp qp(remote, {.type = IBV_QPT_UD});
  qp.open_for_datagrams();
  const Slice buffer = remote.take(8 * kMtu);
  qp.receive({1, {buffer}});

  Forged wrong_pkey = datagram_to(qp.number(), kQkey, {});
  wrong_pkey.pkey = 0x8001;
  forger.send(wrong_pkey);
  forger.send(datagram_to(qp.number(), kQkey, random_bytes(4 * kMtu + 1)));
  ASSERT_TRUE(counts(2, {"rx_malformed"}));
  forger.send(datagram_to(qp.number(), kQkey + 1, {}));
  ASSERT_TRUE(counts(1, {"rx_wrong_qkey"}));
  forger.send(datagram_to(bystander.responder.number(), kQkey, {}));
  ASSERT_TRUE(counts(1, {"rx_no_qp"}));

  forger.send(datagram_to(qp.number(), kQkey, {}));
  ASSERT_TRUE(qp.receives().yields({.id = 1, .length = sizeof(ibv_grh)}));
  buffer.part(0, sizeof(ibv_grh)).accept_contents();
}

// ib_core would log each of the second kind, and fill up the first with an older MAD's bytes.
TEST_F(FaultsOfAPeer, MadsThatAreShortOrOfAnotherVersionAreCounted) {
  for (uint32_t size = 0; size < kMadSize; ++size) forger.send(mad(Bytes(size, 1)));
  for (uint32_t version = 2; version <= 256; ++version) forger.send(mad(Bytes(kMadSize, version)));
  ASSERT_TRUE(counts(kMadSize + 255, {"rx_malformed"}));
}

TEST_F(FaultsOfAPeer, RandomMadsStallNobody) {
  constexpr uint8_t kCmClass = 7, kCmVersion = 2, kSend = 3;
  for (int i = 0; i < 400; ++i) {
    Bytes bytes = random_bytes(kMadSize);
    std::ranges::copy(Bytes{1, kCmClass, kCmVersion, kSend}, bytes.begin());
    bytes[16] = 0;
    bytes[17] = random_between(0x10, 0x1a);
    if (i % 4 == 0) bytes[1] = random_word(), bytes[3] = random_between(1, 2);
    forger.send(mad(bytes));
    if (i % 50 == 0) {
      ASSERT_TRUE(works(bystander));
    }
  }
  ASSERT_TRUE(counts(0, {"rx_malformed", "rx_icrc_errors"}));
}

// Each has a good ICRC and an RETH whose key or bounds are not good, whatever its opcode.
TEST_F(FaultsOfAPeer, RandomPacketsMoveNoByte) {
  const Slice region = remote.take(2 * kMtu);
  const auto mr = region.register_in(remote.pd(), kFullAccess);
  uint32_t ended = 0;
  for (int round = 0; round < 40; ++round) {
    const Connection connection = connected();
    for (int i = 0; i < 25; ++i) {
      Slice target = region.through(*mr).part(0, random_between(1, kMtu));
      if (random_between(0, 1) == 0)
        target.rkey ^= random_between(1, 0xff);
      else
        target.data -= random_between(1, 64);
      Forged packet = write_to(connection, target, random_between(0, 4) - 2);
      packet.opcode = random_between(0, i % 4 == 0 ? 0xff : 0x1f);
      if (i % 3 == 0) packet.body.resize(random_between(0, packet.body.size()));
      forger.send(packet);
    }
    ASSERT_TRUE(works(bystander));
    ended += connection.responder.query().qp_state == IBV_QPS_ERR;
  }
  EXPECT_GT(ended, 20U);
  ASSERT_TRUE(counts(0, {"rx_icrc_errors"}));
}

}  // namespace
}  // namespace verbs
