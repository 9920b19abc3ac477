// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// UC and XRC responders, when a message does not arrive whole.
#include "fixture.hpp"
#include "rig/srq.hpp"

namespace hnsx::test {
namespace {

enum Place : u8 { First = 1, Middle = 0, Last = 2, Only = 3 };

template <Service kService>
class Receiving : public EngineTest {
 protected:
  static constexpr u32 kMtu = 1024;

  Receiving() { qp.connect(peer.address(), Peer::kQpn); }

  std::vector<Peer::Arrival> send(Place place, u32 psn, u32 srqn = 0) {
    return peer.send(qp,
                     {.operation = Operation::Send,
                      .connection = kService,
                      .first = (place & First) != 0,
                      .last = (place & Last) != 0,
                      .ack_request = true,
                      .psn = psn,
                      .srqn = srqn},
                     pattern(kMtu, psn));
  }

  Device device{network, ipv4(1)};
  Peer peer{network, ipv4(2)};
  Qp qp{device, [](QpChange& change) {
          hr_reg_write(change, QPC_TST, kService);
          hr_reg_write(change, QPC_XRC_QP_TYPE, kService == Service::Xrc);
        }};
  Mr mr{device, 4 * kMtu};
};

using Uc = Receiving<Service::Uc>;

TEST_F(Uc, AMessageWithAGapIsDroppedAndTheNextTakesItsReceive) {
  qp.post_receive({mr.sge(0, 4 * kMtu)});
  EXPECT_TRUE(send(First, 0).empty());
  EXPECT_TRUE(send(Last, 2).empty());
  EXPECT_FALSE(qp.poll_receive());

  EXPECT_TRUE(send(Only, 3).empty());
  EXPECT_EQ(next_receive(qp).bytes(), kMtu);
  EXPECT_EQ(mr.read(0, kMtu), pattern(kMtu, 3));
}

TEST_F(Uc, AMessageMayBeginAtAnyPsnButNotInItsMiddle) {
  qp.post_receive({mr.sge(0, 4 * kMtu)});
  send(Middle, 0);
  send(Last, 1);
  EXPECT_FALSE(qp.poll_receive());

  send(First, 1000);
  send(Last, 1001);
  EXPECT_EQ(next_receive(qp).bytes(), 2 * kMtu);
  EXPECT_EQ(qp.state(), QpState::Rts);
}

class Xrc : public Receiving<Service::Xrc> {
 protected:
  std::unique_ptr<Srq> srq_with_a_receive() {
    auto srq = std::make_unique<Srq>(device, 0, [&](Srqc& srqc) {
      hr_reg_enable(srqc, SRQC_SRQ_TYPE);
      hr_reg_write(srqc, SRQC_XRCD, kDomain);
      hr_reg_write(srqc, SRQC_XRC_CQN, cq.cqn);
    });
    srq->post(mr.sge(0, 4 * kMtu));
    return srq;
  }

  void expect_refusal(const std::vector<Peer::Arrival>& answers) {
    EXPECT_EQ(answers.at(0).header.syndrome, syndrome_of(NakCode::InvalidRequest));
    EXPECT_EQ(mr.read(kMtu, kMtu), Bytes(kMtu));
  }

  Xrc() {
    QpChange change;
    hr_reg_write(change, QPC_QKEY_XRCD, kDomain);
    sim::require(qp.modify(change), "the domain can be set");
  }

  static constexpr u32 kDomain = 5;
  Cq cq{device, 64};
};

TEST_F(Xrc, TheSrqMayBeDestroyedInTheMiddleOfAMessage) {
  auto srq = srq_with_a_receive();
  const u32 srqn = srq->srqn;
  EXPECT_EQ(send(First, 0, srqn).at(0).header.syndrome, engine::kPlainAck);
  srq.reset();
  expect_refusal(send(Last, 1, srqn));
  EXPECT_TRUE(cq.empty());
}

TEST_F(Xrc, AMessageThatChangesItsSrqIsRefusedAndGivesItsReceiveBack) {
  const auto one = srq_with_a_receive();
  const auto other = srq_with_a_receive();
  send(First, 0, one->srqn);
  expect_refusal(send(Last, 1, other->srqn));

  const Cqe cqe = cq.poll().value_or(Cqe{});
  EXPECT_EQ(hr_reg_read(cqe, CQE_STATUS), CqeStatus::Flushed);
  EXPECT_EQ(hr_reg_read(cqe, CQE_XRC_SRQN), one->srqn);
  EXPECT_TRUE(cq.empty());
}

}  // namespace
}  // namespace hnsx::test
