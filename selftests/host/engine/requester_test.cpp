// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What a requester does about silence, NAKs and strange responses.
#include "fixture.hpp"

namespace hnsx::test {
namespace {

using Requester = Scripted;

Header answer(u32 psn, u8 syndrome = engine::kPlainAck) {
  return {.operation = Operation::Ack, .syndrome = syndrome, .psn = psn};
}

Header rnr_nak(u8 timer) { return answer(0, syndrome_of(engine::AckKind::RnrNak, timer)); }

template <class F>
void set(Qp& qp, F field, u32 value) {
  QpChange change;
  hr_reg_write(change, field, value);
  ASSERT_TRUE(qp.modify(change));
}

TEST_F(Requester, RetriesAtEachTimeoutThenFailsAndFlushes) {
  constexpr u64 kTimeout = u64{4096} << 14;
  set(qp, QPC_RETRY_NUM_INIT, 3);
  qp.post_receive({});
  qp.post(request(WqeOpcode::Send), {});
  qp.post(queue::begin_wqe(WqeOpcode::Send, 0), {});

  const auto sent = peer.listen(10 * kSecond);
  ASSERT_EQ(sent.size(), 2U * (1 + 3));
  for (size_t i = 2; i < sent.size(); i++) {
    EXPECT_EQ(sent[i].frame, sent[i - 2].frame);
    EXPECT_GE(sent[i].time - sent[i - 2].time, kTimeout);
    EXPECT_LT(sent[i].time - sent[i - 2].time, 2 * kTimeout);
  }
  EXPECT_EQ(next_send(qp).status(), CqeStatus::RetryExceeded);
  EXPECT_EQ(next_send(qp).status(), CqeStatus::Flushed);
  EXPECT_EQ(next_receive(qp).status(), CqeStatus::Flushed);
  EXPECT_EQ(qp.state(), QpState::Error);
}

TEST_F(Requester, WaitsForEverWithTimeoutZero) {
  set(qp, QPC_AT, 0);
  qp.post(request(WqeOpcode::Send), {});
  EXPECT_EQ(peer.listen(1000 * kSecond).size(), 1U);
  EXPECT_TRUE(qp.send_cq.empty());
}

TEST_F(Requester, HonoursAnRnrDelayLongerThanItsTimeout) {
  qp.post(request(WqeOpcode::Send), {});
  peer.listen();
  EXPECT_TRUE(peer.send(qp, rnr_nak(28)).empty());  // 163.84 ms
  EXPECT_TRUE(peer.listen(163 * kMillisecond).empty());
  EXPECT_EQ(peer.listen(kMillisecond).size(), 1U);
}

TEST_F(Requester, RunsOutOfRnrRetries) {
  set(qp, QPC_RNR_NUM_INIT, 2);
  qp.post(request(WqeOpcode::Send), {});
  peer.listen();
  for (const size_t resent : {1, 1, 0}) EXPECT_EQ(peer.send(qp, rnr_nak(1)).size(), resent);
  EXPECT_EQ(next_send(qp).status(), CqeStatus::RnrRetryExceeded);
}

TEST_F(Requester, SevenRnrRetriesAreEndless) {
  qp.post(request(WqeOpcode::Send), {});
  peer.listen();
  for (u32 i = 0; i < 300; i++) ASSERT_EQ(peer.send(qp, rnr_nak(1)).size(), 1U);
  peer.send(qp, answer(0));
  EXPECT_EQ(next_send(qp).status(), CqeStatus::Success);
}

TEST_F(Requester, GoesBackToThePacketThatANakNames) {
  mr.write(0, pattern(4 * kMtu));
  qp.post(request(WqeOpcode::Send), {mr.all()});
  const auto sent = peer.listen();
  const auto again = peer.send(qp, answer(2, syndrome_of(NakCode::Sequence)));
  ASSERT_EQ(sent.size(), 4U);
  ASSERT_EQ(again.size(), 2U);
  EXPECT_EQ(again[0].header.psn, sent[2].header.psn);
  EXPECT_EQ(again[0].payload, sent[2].payload);
}

TEST_F(Requester, IgnoresAnswersToWhatItNeverSent) {
  qp.post(request(WqeOpcode::Send), {});
  for (const u32 psn : {1, 0x7fffff, 0xffffff}) {
    peer.send(qp, answer(psn));
    peer.send(qp, answer(psn, syndrome_of(NakCode::RemoteAccess)));
  }
  EXPECT_TRUE(qp.send_cq.empty());
  EXPECT_EQ(qp.state(), QpState::Rts);
}

TEST_F(Requester, AsksAgainForTheRestOfAReadThatAnAckOvertook) {
  qp.post(request(WqeOpcode::Read, {0x1000, 0, 7}), {mr.all()});
  peer.send(qp, {.operation = Operation::ReadResponse, .last = false}, pattern(kMtu));
  const auto again = peer.send(qp, answer(3));
  ASSERT_EQ(again.size(), 1U);
  EXPECT_EQ(again[0].header.psn, 1U);
  EXPECT_EQ(again[0].header.address, 0x1000 + kMtu);
  EXPECT_EQ(again[0].header.dma_length, 3 * kMtu);
  EXPECT_TRUE(qp.send_cq.empty());
}

TEST_F(Requester, RefusesAResponseLongerThanItsRead) {
  qp.post(request(WqeOpcode::Read), {mr.sge(0, 16)});
  peer.send(qp, {.operation = Operation::ReadResponse}, pattern(20));
  EXPECT_EQ(next_send(qp).status(), CqeStatus::BadResponse);
  EXPECT_TRUE(mr.untouched());
}

TEST_F(Requester, RefusesAResponseToASend) {
  qp.post(request(WqeOpcode::Send), {mr.sge(0, 16)});
  peer.send(qp, {.operation = Operation::ReadResponse}, pattern(16));
  EXPECT_EQ(next_send(qp).status(), CqeStatus::BadResponse);
  EXPECT_TRUE(mr.untouched());
}

TEST_F(Requester, KeepsToItsLimitOnReads) {
  set(qp, QPC_SR_MAX, 1);
  for (u32 i = 0; i < 4; i++) qp.post(request(WqeOpcode::Read), {});
  EXPECT_EQ(peer.listen().size(), 2U);
  EXPECT_EQ(peer.send(qp, {.operation = Operation::ReadResponse}).size(), 1U);
}

TEST_F(Requester, KeepsToALimitOnReadsThatIsNoPowerOfTwo) {
  set(qp, QPC_SR_MAX, 3);
  set(qp, QPCEX_SR_DEPTH, 12);
  for (u32 i = 0; i < 16; i++) qp.post(request(WqeOpcode::Read), {});
  EXPECT_EQ(peer.listen().size(), 12U);
  EXPECT_EQ(peer.send(qp, {.operation = Operation::ReadResponse}).size(), 1U);
}

TEST_F(Requester, AFenceWaitsForTheDataOfAnEarlierRead) {
  qp.post(request(WqeOpcode::Read), {mr.sge(0, 16)});
  qp.post(request(WqeOpcode::Send, queue::kSendFence), {mr.sge(0, 16)});
  EXPECT_EQ(peer.listen().size(), 1U);
  const auto sent = peer.send(qp, {.operation = Operation::ReadResponse}, pattern(16));
  ASSERT_EQ(sent.size(), 1U);
  EXPECT_EQ(sent[0].payload, pattern(16));
}

TEST_F(Requester, ResendsFromItsOwnCopyOfTheWqe) {
  qp.post(request(WqeOpcode::Write, {0x1000, 0, 7}), {mr.sge(0, 16)});
  const auto sent = peer.listen();
  std::fill_n(qp.buffer.at(0), sizeof(SendWqe), 0xff);
  EXPECT_EQ(peer.listen(100 * kMillisecond).at(0).frame, sent.at(0).frame);
}

}  // namespace
}  // namespace hnsx::test
