// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Unreliable datagrams.
#include "fixture.hpp"
#include "queue/address_vector.hpp"

namespace hnsx::test {
namespace {

class Datagrams : public BothWires {
 protected:
  static constexpr u32 kGrh = 40;

  Datagrams() {
    for (Qp* qp : {&sender, &receiver}) qp->connect({}, 0);
    local.write(0, pattern(kPageSize));
  }

  SendWqe datagram(u32 qkey = Qp::kQkey, WqeOpcode opcode = WqeOpcode::Send) const {
    queue::AddressVector av{};
    av.dgid = far.address();
    SendWqe wqe = request(opcode);
    queue::set_destination(wqe, av, receiver.qpn, qkey);
    return wqe;
  }

  Qp sender{near, with(QPC_TST, Service::Ud)};
  Qp receiver{far, with(QPC_TST, Service::Ud)};
  Mr local{near, 2 * kPageSize};
  Mr remote{far, 2 * kPageSize};
};

TEST_P(Datagrams, ArriveAfterTheirIpHeader) {
  receiver.post_receive({remote.all()});
  SendWqe wqe = datagram(Qp::kQkey, WqeOpcode::SendWithImm);
  hr_reg_write(wqe, WQE_IMMTDATA, 0xdeadbeef);
  EXPECT_EQ(perform(sender, wqe, {local.sge(0, 100), local.sge(100, kPageSize - 100)}),
            CqeStatus::Success);

  const Completion received = next_receive(receiver);
  EXPECT_EQ(received.bytes(), kGrh + kPageSize);
  EXPECT_EQ(received.immediate_or_key(), 0xdeadbeef);
  EXPECT_EQ(hr_reg_read(received.cqe, CQE_RMT_QPN), sender.qpn);
  EXPECT_EQ(hr_reg_read(received.cqe, CQE_PORT_TYPE), NetworkType::Ipv4);
  EXPECT_EQ(remote.read(kGrh - 8, 8), (Bytes{192, 0, 2, 1, 192, 0, 2, far.address().back()}));
  EXPECT_EQ(remote.read(kGrh, kPageSize), pattern(kPageSize));
}

TEST_P(Datagrams, ThatMetCongestionGetACnpIfTheirKeyIsRight) {
  Peer peer(network, ipv4(9));
  const auto answers_to = [&](engine::Ecn ecn, u32 qkey) {
    Header header{.operation = Operation::Datagram, .qkey = qkey, .source_qpn = 77};
    header.ecn = ecn;
    return peer.send(receiver, header);
  };
  EXPECT_TRUE(answers_to(engine::Ecn::Capable, Qp::kQkey).empty());
  EXPECT_TRUE(answers_to(engine::Ecn::Congested, Qp::kQkey + 1).empty());
  const auto answers = answers_to(engine::Ecn::Congested, Qp::kQkey);
  ASSERT_EQ(answers.size(), 1U);
  EXPECT_EQ(answers[0].header.operation, Operation::Cnp);
  EXPECT_EQ(answers[0].header.dest_qpn, 77U);
  EXPECT_EQ(far.counter(Counter::RxEcnMarks), 1U);
}

TEST_P(Datagrams, CarryInlineDataOfEveryLength) {
  for (u32 length = 0; length <= Qp::kMaxInline; length++) {
    receiver.post_receive({remote.all()});
    sender.post_inline(datagram(), pattern(length, length));
    next_send(sender);
    ASSERT_EQ(next_receive(receiver).bytes(), kGrh + length);
    ASSERT_EQ(remote.read(kGrh, length), pattern(length, length));
  }
}

TEST_P(Datagrams, ThatCannotBeTakenCostTheReceiverNothing) {
  const auto send = [this](u32 qkey, u32 length) {
    EXPECT_EQ(perform(sender, datagram(qkey), {local.sge(0, length)}), CqeStatus::Success);
    settle();
  };
  send(Qp::kQkey, 8);
  receiver.post_receive({remote.sge(0, kGrh + 8)});
  send(Qp::kQkey, 9);
  send(Qp::kQkey + 1, 8);
  EXPECT_EQ(far.counter(Counter::RxNoBuffer), 1U);
  EXPECT_EQ(far.counter(Counter::RxTooLong), 1U);
  EXPECT_EQ(far.counter(Counter::RxWrongQkey), 1U);
  EXPECT_TRUE(remote.untouched() && receiver.receive_cq.empty());
  send(Qp::kQkey, 8);
  EXPECT_EQ(next_receive(receiver).status(), CqeStatus::Success);
}

TEST_P(Datagrams, CannotCarryAControlledQkeyOfTheirSendersChoice) {
  constexpr u32 kControlled = 0x80010000;
  QpChange change;
  hr_reg_write(change, QPC_QKEY_XRCD, kControlled);
  ASSERT_TRUE(receiver.modify(change));
  receiver.post_receive({remote.all()});
  sender.post(datagram(kControlled), {});
  settle();
  EXPECT_TRUE(receiver.receive_cq.empty());
  EXPECT_EQ(far.counter(Counter::RxWrongQkey), 1U);
}

TEST_P(Datagrams, AreAtMostOneMtu) {
  EXPECT_EQ(perform(sender, datagram(), {local.sge(0, kPageSize + 1)}), CqeStatus::LocalLength);
}

TEST_P(Datagrams, AreOnlySends) {
  EXPECT_EQ(perform(sender, datagram(Qp::kQkey, WqeOpcode::Write), {}),
            CqeStatus::LocalQpOperation);
}

INSTANTIATE_FOR_BOTH_WIRES(Datagrams);

}  // namespace
}  // namespace hnsx::test
