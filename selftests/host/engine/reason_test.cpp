// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The reason for each failure, the log that keeps it, and the sets that count it.
#include <fstream>

#include "fixture.hpp"
#include "hw/reason_text.hpp"
#include "os/softirq.hpp"

namespace hnsx::test {
namespace {

Reason last_error_of(const Qp& qp) { return hr_reg_read(qp.query(), QPCEX_LAST_ERROR); }

void with_status(QpChange& change) { hr_reg_enable(change, QPCEX_STATUS_EN); }

struct BadMemory {
  UserSge sge;
  Reason local;
  Reason remote;
};

class Reasons : public BothWires {
 protected:
  // For an access that writes.
  struct Regions {
    explicit Regions(Device& device)
        : good(device, 64),
          foreign(device, 64, with(MPT_PD, 1)),
          read_only(device, 64, [](Mpt& mpt) {
            hr_reg_clear(mpt, MPT_LW_EN);
            hr_reg_clear(mpt, MPT_RW_EN);
          }) {}

    std::vector<BadMemory> faults() const {
      return {{{Mr::kStart, 8, good.key() + 1}, Reason::LkeyUnknown, Reason::RkeyUnknown},
              {{Mr::kStart, 8, 0}, Reason::LkeyUnknown, Reason::RkeyUnknown},
              {foreign.sge(0, 8), Reason::LkeyWrongPd, Reason::RkeyWrongPd},
              {read_only.sge(0, 8), Reason::LkeyRightMissing, Reason::RkeyRightMissing},
              {good.sge(60, 8), Reason::LkeyOutOfRange, Reason::RkeyOutOfRange}};
    }

    Mr good, foreign, read_only;
  };

  static Reason reason_of(Qp& qp, const SendWqe& wqe, const Sges& sges) {
    qp.post(wqe, sges);
    return next_send(qp).reason();
  }
};

TEST_P(Reasons, OfARemoteKeyStayAtTheResponder) {
  const Regions regions(far);
  for (const auto& [sge, local, remote] : regions.faults()) {
    Link link(near, far, with_status);
    link.server.post_receive({});
    EXPECT_EQ(reason_of(link.client, request(WqeOpcode::Write, sge), {link.local.sge(0, 8)}),
              Reason::PeerDeniedAccess);
    EXPECT_EQ(last_error_of(link.server), remote);
    const Completion flushed = next_receive(link.server);
    EXPECT_EQ(flushed.status(), CqeStatus::Flushed);
    EXPECT_EQ(flushed.reason(), remote);
  }
  EXPECT_EQ(far.counter(Counter::RequestsDenied), regions.faults().size());
  EXPECT_EQ(near.counter(Counter::SendsDenied), regions.faults().size());
}

TEST_P(Reasons, OfALocalKeyAreInTheCompletion) {
  const Regions regions(near);
  for (const auto& [sge, local, remote] : regions.faults()) {
    Link reading(near, far), receiving(near, far);
    EXPECT_EQ(reason_of(reading.client, request(WqeOpcode::Read, reading.remote.all()), {sge}),
              local);
    receiving.client.post_receive({sge});
    EXPECT_EQ(reason_of(receiving.server, request(WqeOpcode::Send), {receiving.remote.sge(0, 8)}),
              Reason::PeerFailed);
    EXPECT_EQ(next_receive(receiving.client).reason(), local);
  }
}

TEST_P(Reasons, OfInvalidRequests) {
  const auto refusal_of = [&](WqeOpcode opcode, u32 offset,
                              const Tweak<QpChange>& tweak = with_status) {
    Link link(near, far, tweak);
    link.server.post_receive({link.remote.sge(0, 4)});
    EXPECT_EQ(
        reason_of(link.client, request(opcode, link.remote.sge(offset, 8)), {link.local.sge(0, 8)}),
        Reason::PeerFoundInvalid);
    return last_error_of(link.server);
  };
  EXPECT_EQ(refusal_of(WqeOpcode::Send, 0), Reason::ReceiveTooShort);
  EXPECT_EQ(refusal_of(WqeOpcode::FetchAdd, 4), Reason::Misaligned);
  EXPECT_EQ(refusal_of(WqeOpcode::Read, 0,
                       [](QpChange& change) {
                         with_status(change);
                         hr_reg_clear(change, QPC_RRE);
                       }),
            Reason::QpRightMissing);
}

TEST_P(Reasons, OfAMoveToErrorAreNotLogged) {
  Link link(near, far);
  link.client.post_receive({});
  link.client.move_to(QpState::Error);
  EXPECT_EQ(next_receive(link.client).reason(), Reason::MovedToError);
  EXPECT_EQ(near.counter(Counter::ReceiveFlushes), 1U);
  EXPECT_TRUE(near.failures().empty());
}

TEST_P(Reasons, OfTheLastFailuresOutliveTheirQps) {
  std::vector<u32> failed;
  for (u32 round = 0; round < 70; round++) {
    Link link(near, far);
    EXPECT_EQ(reason_of(link.client, request(WqeOpcode::Send), {{Mr::kStart, 8, 0}}),
              Reason::LkeyUnknown);
    failed.push_back(link.client.qpn);
  }
  std::vector<u32> logged;
  for (const FailureEntry& entry : near.failures()) {
    EXPECT_EQ(hr_reg_read(entry, FAILURE_PEER), far.address());
    logged.push_back(hr_reg_read(entry, FAILURE_QPN));
  }
  std::ranges::sort(logged);
  EXPECT_EQ(logged, std::vector(failed.end() - 64, failed.end()));
}

INSTANTIATE_FOR_BOTH_WIRES(Reasons);

class Silence : public EngineTest {
 protected:
  Silence() { qp.connect(peer.address(), Peer::kQpn); }

  void forge(hnsx_icmp_kind kind, u32 dest_qpn, u32 mtu = 0) {
    hnsx_icmp_error error{.kind = kind, .mtu = mtu, .netns = 1, .destination = {}, .bth = {}};
    std::ranges::copy(peer.address(), error.destination);
    engine::encode({.operation = Operation::Send, .dest_qpn = dest_qpn}, error.bth);
    const os::BhGuard bh;
    hnsx_engine_icmp_error(device.engine(), &error);
  }

  void send(u32 length = 8) {
    qp.post(request(WqeOpcode::Send), {mr.sge(0, length)});
    settle();
  }

  Device device{network, ipv4(1)};
  Peer peer{network, ipv4(2)};
  Qp qp{device};
  Mr mr{device, 1024};
};

TEST_F(Silence, IsPutDownToWhatIcmpSaid) {
  send();
  forge(HNSX_ICMP_PROHIBITED, Peer::kQpn);
  EXPECT_EQ(next_send(qp).reason(), Reason::RemoteFirewall);
  EXPECT_EQ(device.counter(Counter::RxIcmpErrors), 1U);
}

TEST_F(Silence, IsNotPutDownToAHopThatIsWideEnough) {
  send();
  forge(HNSX_ICMP_TOO_BIG, Peer::kQpn + 1, 1500);
  EXPECT_EQ(next_send(qp).reason(), Reason::PeerSilent);
}

TEST_F(Silence, IsNotPutDownToAnOldError) {
  forge(HNSX_ICMP_PORT_CLOSED, Peer::kQpn);
  sim::run_for(600 * kSecond);
  send();
  EXPECT_EQ(next_send(qp).reason(), Reason::PeerSilent);
}

TEST_F(Silence, DoesNotComeOfIcmpAlone) {
  send();
  for (const auto kind : {HNSX_ICMP_UNREACHABLE, HNSX_ICMP_PORT_CLOSED, HNSX_ICMP_TOO_BIG})
    forge(kind, Peer::kQpn);
  peer.send(qp, {.operation = Operation::Ack, .psn = 0});
  EXPECT_EQ(next_send(qp).status(), CqeStatus::Success);
}

TEST_F(Silence, ShowsThatThePsnsDiffer) {
  send();
  peer.send(qp, {.operation = Operation::Ack, .psn = 5000});
  EXPECT_EQ(next_send(qp).reason(), Reason::PsnsDiffer);
}

class Diagnosis : public EngineTest {
 protected:
  Device near{network, ipv4(1)};
  Device far{network, ipv4(2)};
};

TEST_F(Diagnosis, FindsAHopThatLosesLargePackets) {
  network.loses = [](const Bytes& frame) { return frame.size() > 1000; };
  for (const WqeOpcode opcode : {WqeOpcode::Write, WqeOpcode::Read}) {
    Link link(near, far);
    link.client.post(request(opcode, link.remote.all()), {link.local.all()});
    EXPECT_EQ(next_send(link.client).reason(), Reason::LargePacketsLost);
    EXPECT_EQ(link.server.state(), QpState::Rts);
  }
}

TEST_F(Diagnosis, FindsUnequalPathMtusEitherWay) {
  for (const Mtu responders : {Mtu::B512, Mtu::B2048}) {
    for (const WqeOpcode opcode : {WqeOpcode::Write, WqeOpcode::Read}) {
      Qp client(near), server(far, [&](QpChange&change) {
        with_status(change);
        hr_reg_write(change, QPC_MTU, responders);
      });
      client.connect(far.address(), server.qpn);
      server.connect(near.address(), client.qpn);
      const Mr local(near, 8192), remote(far, 8192);
      client.post(request(opcode, remote.all()), {local.all()});
      const Reason reason = next_send(client).reason();
      EXPECT_EQ(opcode == WqeOpcode::Read ? reason : last_error_of(server), Reason::PathMtusDiffer);
    }
  }
}

TEST_F(Diagnosis, TellsAReceiverThatIsStuckFromOneThatIsSlow) {
  Link link(near, far);
  const auto waited = [this] {
    const FailureEntry entry = far.failures(FailureList::Recurring).at(0);
    EXPECT_EQ(hr_reg_read(entry, FAILURE_REASON), Reason::NoReceivePosted);
    return hr_reg_read(entry, FAILURE_LAST_AT) - hr_reg_read(entry, FAILURE_FIRST_AT);
  };
  for (u32 message = 0; message < 20; message++) link.client.post(request(WqeOpcode::Send), {});
  for (u32 message = 0; message < 10; message++) {
    sim::run_for(100 * kMillisecond);
    EXPECT_LE(waited(), 100 * kMillisecond);
    link.server.post_receive({});
  }
  sim::run_for(2 * kSecond);
  EXPECT_GT(waited(), kSecond);
}

TEST_F(Diagnosis, AFloodOfStraysHidesNothing) {
  Link stuck(near, far), failing(near, far);
  stuck.client.post(request(WqeOpcode::Send), {});
  perform(failing.client, request(WqeOpcode::Write, {0, 8, 0}), {failing.local.sge(0, 8)});
  for (u32 qpn = 1000; qpn < 2000; qpn++) {
    network.send(far.address(),
                 frame_of(ipv4(9), far.address(), {.operation = Operation::Send, .dest_qpn = qpn}));
    sim::run_for(3 * kMillisecond);
  }
  EXPECT_EQ(far.counter(Counter::RxNoQp), 1000U);
  EXPECT_EQ(far.failures().size(), 1U);
  EXPECT_TRUE(std::ranges::any_of(far.failures(FailureList::Recurring), [&](const auto& entry) {
    return hr_reg_read(entry, FAILURE_QPN) == stuck.server.qpn &&
           hr_reg_read(entry, FAILURE_FIRST_AT) + 2 * kSecond < hnsx_now();
  }));
}

TEST_F(Diagnosis, ASetCountsItsOwnQpsAndIsKeptWhileTheyDo) {
  constexpr u32 kSet = 7;
  Link bound(near, far), other(near, far);
  QpChange binding;
  hr_reg_write(binding, QPCEX_COUNTER_SET, kSet);
  EXPECT_FALSE(bound.client.modify(binding));
  ASSERT_TRUE(near.mailbox(MailboxOp::CreateCounterSet, kSet));
  ASSERT_TRUE(bound.client.modify(binding));
  for (Link* link : {&bound, &other, &other}) link->send();

  for (const Counter counter : {Counter::TxPackets, Counter::RxPackets}) {
    EXPECT_EQ(near.counter(counter, kSet), 1U);
    EXPECT_EQ(near.counter(counter, 0), 2U);
  }
  EXPECT_EQ(near.counter(Counter::TxBytes), far.counter(Counter::RxBytes));
  EXPECT_FALSE(near.mailbox(MailboxOp::DestroyCounterSet, kSet));
  bound.client.move_to(QpState::Reset);
  EXPECT_TRUE(near.mailbox(MailboxOp::DestroyCounterSet, kSet));
  EXPECT_EQ(near.counter(Counter::TxPackets), 3U);
}

TEST(Manual, HasEveryReasonAndCounter) {
  const auto page = [](const char* name) {
    std::ifstream file(std::string(HNSX_DOCS) + name);
    return std::string(std::istreambuf_iterator(file), {});
  };
  const std::string reasons = page("/troubleshooting.md"), counters = page("/monitoring.md");
  for (const ReasonText& text : kReasonTexts) {
    char row[80];
    std::snprintf(row, sizeof(row), "| %#x | `%s` |", vendor_error_of(text.reason), text.name);
    EXPECT_NE(reasons.find(row), std::string::npos) << row;
  }
  for (const CounterName& counter : kCounterNames)
    EXPECT_NE(counters.find(std::string("`") + counter.name + '`'), std::string::npos)
        << counter.name;
}

}  // namespace
}  // namespace hnsx::test
