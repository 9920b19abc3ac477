// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What a responder does about duplicates, gaps, and packets that break the rules.
#include "fixture.hpp"

namespace hnsx::test {
namespace {

class Responder : public Scripted {
 protected:
  Header access(Operation operation, u32 psn, u32 offset, u32 length) const {
    return {.operation = operation,
            .ack_request = true,
            .psn = psn,
            .rkey = mr.key(),
            .dma_length = length,
            .address = Mr::kStart + offset,
            .swap_add = 1};
  }

  void expect_answer(const Header& header, const Bytes& payload, u8 syndrome, u32 psn) {
    const auto answers = peer.send(qp, header, payload);
    ASSERT_EQ(answers.size(), 1U);
    EXPECT_EQ(answers[0].header.operation, Operation::Ack);
    EXPECT_EQ(answers[0].header.syndrome, syndrome);
    EXPECT_EQ(answers[0].header.psn, psn);
  }

  void expect_invalid(const Header& header, const Bytes& payload) {
    const Bytes before = mr.read();
    expect_answer(header, payload, syndrome_of(NakCode::InvalidRequest), header.psn);
    EXPECT_EQ(mr.read(), before);
    EXPECT_EQ(qp.state(), QpState::Error);
    EXPECT_EQ(device.events, (std::vector<AsyncEvent>{{Event::QpInvalidRequest, qp.qpn}}));
  }

  void begin_write(u32 length) {
    Header first = access(Operation::Write, 0, 0, length);
    first.last = false;
    expect_answer(first, pattern(kMtu), engine::kPlainAck, 0);
  }
};

TEST_F(Responder, ReplaysADuplicateAtomicWithoutRunningIt) {
  for (u32 psn = 0; psn < 16; psn++) peer.send(qp, access(Operation::FetchAdd, psn, 0, 0));
  for (u32 psn = 0; psn < 16; psn++)
    EXPECT_EQ(peer.send(qp, access(Operation::FetchAdd, psn, 0, 0)).at(0).header.original, psn);
  EXPECT_EQ(mr.word(0), 16U);
}

TEST_F(Responder, IgnoresADuplicateAtomicThatItHasForgotten) {
  for (u32 psn = 0; psn < 17; psn++) peer.send(qp, access(Operation::FetchAdd, psn, 0, 0));
  EXPECT_TRUE(peer.send(qp, access(Operation::FetchAdd, 0, 0, 0)).empty());
  EXPECT_EQ(mr.word(0), 17U);
}

TEST_F(Responder, KeepsOneBlockOnceItsRepliesHaveLeft) {
  expect_answer(access(Operation::Write, 0, 0, 8), pattern(8), engine::kPlainAck, 0);
  const size_t before = sim::live_allocations();
  for (u32 psn = 1; psn < 40; psn++) {
    const Header request =
        psn % 2 ? access(Operation::Read, psn, 0, 8) : access(Operation::FetchAdd, psn, 0, 0);
    for (int copy = 0; copy < 2; copy++) ASSERT_EQ(peer.send(qp, request).size(), 1U);
    ASSERT_EQ(sim::live_allocations(), before + 1);
  }
}

// The first such request needs the history, and then its reply.
TEST_F(Responder, PutsOffAnAtomicUntilItCanKeepTheAnswer) {
  expect_answer(access(Operation::Write, 0, 0, 8), Bytes(8), engine::kPlainAck, 0);
  const Header addition = access(Operation::FetchAdd, 1, 0, 0);
  for (const u32 failing : {1, 2}) {
    sim::fail_allocations([left = failing]() mutable { return --left == 0; });
    expect_answer(addition, {}, syndrome_of(engine::AckKind::RnrNak, 12), 1);
    EXPECT_EQ(mr.word(0), 0U);
  }
  sim::fail_allocations({});
  EXPECT_EQ(peer.send(qp, addition).at(0).header.operation, Operation::AtomicAck);
  EXPECT_EQ(mr.word(0), 1U);
}

TEST_F(Responder, StillHasTheFirstAnswerAfterAShortage) {
  for (u32 psn = 0; psn < 16; psn++) peer.send(qp, access(Operation::FetchAdd, psn, 0, 0));
  for (const Header& request :
       {access(Operation::Read, 16, 0, 8), access(Operation::FetchAdd, 0, 0, 0)}) {
    sim::fail_allocations([first = true]() mutable { return std::exchange(first, false); });
    for (const auto& answer : peer.send(qp, request))
      EXPECT_EQ(answer.header.syndrome, syndrome_of(engine::AckKind::RnrNak, 12));
  }
  for (u32 psn = 0; psn < 16; psn++)
    EXPECT_EQ(peer.send(qp, access(Operation::FetchAdd, psn, 0, 0)).at(0).header.original, psn);
  EXPECT_EQ(mr.word(0), 16U);
}

TEST_F(Responder, ReplaysAReadThatCrossesTheLastPsn) {
  constexpr u32 kLastPsn = 0xffffff;
  Qp late(device);
  late.connect(peer.address(), Peer::kQpn, kLastPsn);
  mr.write(0, pattern(3 * kMtu));
  EXPECT_EQ(peer.send(late, access(Operation::Read, kLastPsn, 0, 3 * kMtu)).size(), 3U);
  const auto again = peer.send(late, access(Operation::Read, 1, 2 * kMtu, kMtu));
  ASSERT_EQ(again.size(), 1U);
  EXPECT_EQ(again[0].header.psn, 1U);
  EXPECT_EQ(again[0].payload, mr.read(2 * kMtu, kMtu));
}

TEST_F(Responder, AnswersADuplicateAtomicWriteWithoutRunningIt) {
  const Header write = access(Operation::AtomicWrite, 0, 0, 8);
  EXPECT_EQ(peer.send(qp, write, pattern(8)).at(0).header.operation, Operation::ReadResponse);
  EXPECT_EQ(mr.read(0, 8), pattern(8));
  mr.write(0, pattern(8, 2));
  EXPECT_EQ(peer.send(qp, write, pattern(8)).at(0).header.operation, Operation::ReadResponse);
  EXPECT_EQ(mr.read(0, 8), pattern(8, 2));
}

TEST_F(Responder, ReplaysTheRestOfADuplicateRead) {
  mr.write(0, pattern(4 * kMtu));
  EXPECT_EQ(peer.send(qp, access(Operation::Read, 0, 0, 4 * kMtu)).size(), 4U);
  const auto again = peer.send(qp, access(Operation::Read, 2, 2 * kMtu, 2 * kMtu));
  ASSERT_EQ(again.size(), 2U);
  EXPECT_TRUE(again[0].header.first && again[1].header.last);
  EXPECT_EQ(again[1].header.psn, 3U);
  EXPECT_EQ(again[1].payload, mr.read(3 * kMtu, kMtu));
}

TEST_F(Responder, ChecksTheKeyOfADuplicateRead) {
  const Mr secret(device, kMtu, with(MPT_RR_EN, false));
  Header read = access(Operation::Read, 0, 0, kMtu);
  EXPECT_EQ(peer.send(qp, read).size(), 1U);
  read.rkey = secret.key();
  EXPECT_TRUE(peer.send(qp, read).empty());
}

TEST_F(Responder, AcknowledgesADuplicateWriteWithoutPlacingIt) {
  for (const u32 seed : {1, 2})
    expect_answer(access(Operation::Write, 0, 0, 8), pattern(8, seed), engine::kPlainAck, 0);
  EXPECT_EQ(mr.read(0, 8), pattern(8, 1));
  EXPECT_EQ(device.counter(Counter::RxDuplicates), 1U);
}

TEST_F(Responder, NeverGivesAnAckTheNumberOfARead) {
  const Header write = access(Operation::Write, 0, 0, 8);
  expect_answer(write, pattern(8), engine::kPlainAck, 0);
  EXPECT_EQ(peer.send(qp, access(Operation::Read, 1, 0, 8)).size(), 1U);
  expect_answer(write, pattern(8), engine::kPlainAck, 0);
}

TEST_F(Responder, ReportsAGapOnce) {
  expect_answer(access(Operation::Write, 1, 0, 8), pattern(8), syndrome_of(NakCode::Sequence), 0);
  EXPECT_TRUE(peer.send(qp, access(Operation::Write, 2, 0, 8), pattern(8)).empty());
  EXPECT_TRUE(mr.untouched());
  EXPECT_EQ(device.counter(Counter::RxOutOfSequence), 2U);
}

TEST_F(Responder, ReportsTheNextGapOnceTheFirstIsFilled) {
  for (const u32 psn : {1, 3}) peer.send(qp, access(Operation::Write, psn, 0, 8), pattern(8));
  expect_answer(access(Operation::Write, 0, 0, 8), pattern(8), syndrome_of(NakCode::Sequence), 2);
  expect_answer(access(Operation::Write, 2, 0, 8), pattern(8), engine::kPlainAck, 3);
}

TEST_F(Responder, RepeatsPartOfAReadWithoutCuttingItShort) {
  const Mr large(device, 1000 * kMtu);
  network.in_sender = {.bits_per_second = 1'000'000'000, .queue_bytes = 1 << 20};
  Header read = access(Operation::Read, 0, 0, 1000 * kMtu);
  read.rkey = large.key();
  size_t responses = peer.send(qp, read).size();
  read.dma_length = kMtu;
  responses += peer.send(qp, read).size();
  EXPECT_EQ(responses + peer.listen(kSecond).size(), 1001U);
}

// Annex A17.9.3.
TEST_F(Responder, AnswersACongestionMarkWithACnp) {
  Header write = access(Operation::Write, 0, 0, 8);
  write.ack_request = false;
  write.ecn = engine::Ecn::Capable;
  EXPECT_TRUE(peer.send(qp, write, pattern(8)).empty());
  write.psn++;
  write.ecn = engine::Ecn::Congested;
  const auto answers = peer.send(qp, write, pattern(8));
  ASSERT_EQ(answers.size(), 1U);
  Bytes expected{0x81, 0, 0xff, 0xff, 0x40, 0, 0, Peer::kQpn, 0, 0, 0, 0};
  expected.resize(12 + 16);
  EXPECT_EQ(Bytes(answers[0].frame.begin() + 28, answers[0].frame.end() - 4), expected);
  EXPECT_EQ(device.counter(Counter::RxEcnMarks), 1U);
  EXPECT_EQ(device.counter(Counter::TxCnps), 1U);
}

TEST_F(Responder, SendsItsRnrTimerWhenNoReceiveIsPosted) {
  expect_answer({.operation = Operation::Send}, {}, 0x20 | 12, 0);
  EXPECT_EQ(device.counter(Counter::RxNoBuffer), 1U);
}

TEST_F(Responder, DropsAFrameCutAtAnyLength) {
  const Bytes frame = peer.frame_for(qp, access(Operation::Write, 0, 0, 30), pattern(30));
  for (size_t length = 0; length < frame.size(); length++)
    EXPECT_TRUE(peer.send_frame(qp, {frame.begin(), frame.begin() + length}).empty()) << length;
  EXPECT_TRUE(mr.untouched());
  EXPECT_EQ(device.counter(Counter::RxMalformed) + device.counter(Counter::RxIcrcErrors),
            frame.size());
  EXPECT_EQ(peer.send_frame(qp, frame).size(), 1U);
}

TEST_F(Responder, DropsAFrameWithAnyInvariantByteChanged) {
  const Bytes frame = peer.frame_for(qp, access(Operation::Write, 0, 0, 8), pattern(8));
  Bytes rewritten = frame;
  for (size_t i = 0; i < frame.size(); i++) {
    // TOS, TTL, both checksums and the congestion marks are the network's to change.
    const bool variant = i == 1 || i == 8 || i == 10 || i == 11 || i == 26 || i == 27 || i == 32;
    Bytes damaged = frame;
    (variant ? rewritten : damaged)[i] ^= 0x40;
    EXPECT_TRUE(variant || peer.send_frame(qp, damaged).empty()) << i;
  }
  EXPECT_TRUE(mr.untouched());
  EXPECT_GT(device.counter(Counter::RxIcrcErrors), 0U);
  EXPECT_EQ(peer.send_frame(qp, rewritten).size(), 1U);
}

TEST_F(Responder, DropsPacketsFromAnotherHostOrService) {
  qp.post_receive({mr.all()});
  Peer stranger(network, ipv4(3));
  stranger.send(qp, access(Operation::Write, 0, 0, 8), pattern(8));
  EXPECT_TRUE(
      peer.send(qp, {.operation = Operation::Datagram, .qkey = Qp::kQkey}, pattern(8)).empty());
  EXPECT_TRUE(mr.untouched());
  EXPECT_EQ(device.counter(Counter::RxWrongPeer), 1U);
  EXPECT_EQ(device.counter(Counter::RxNoQp), 1U);
}

TEST_F(Responder, RefusesAPacketOverTheMtu) {
  expect_invalid(access(Operation::Write, 0, 0, 2 * kMtu), pattern(2 * kMtu));
}

TEST_F(Responder, RefusesAWriteLongerThanItClaims) {
  expect_invalid(access(Operation::Write, 0, 0, 8), pattern(12));
}

TEST_F(Responder, RefusesALastPacketThatOverrunsItsWrite) {
  begin_write(kMtu + 8);
  expect_invalid({.operation = Operation::Write, .first = false, .psn = 1}, pattern(12));
}

TEST_F(Responder, RefusesAShortMiddlePacket) {
  begin_write(4 * kMtu);
  expect_invalid({.operation = Operation::Write, .first = false, .last = false, .psn = 1},
                 pattern(8));
}

TEST_F(Responder, RefusesALastPacketWithNoFirst) {
  qp.post_receive({mr.all()});
  expect_invalid({.operation = Operation::Send, .first = false}, pattern(8));
}

TEST_F(Responder, RefusesAChangeOfOperationWithinAMessage) {
  qp.post_receive({mr.all()});
  begin_write(2 * kMtu);
  expect_invalid({.operation = Operation::Send, .first = false, .psn = 1}, pattern(8));
}

TEST_F(Responder, RefusesANewMessageWithinAnother) {
  begin_write(2 * kMtu);
  expect_invalid(access(Operation::FetchAdd, 1, 0, 0), {});
}

TEST_F(Responder, RefusesAMisalignedAtomic) {
  expect_invalid(access(Operation::FetchAdd, 0, 4, 0), {});
}

}  // namespace
}  // namespace hnsx::test
