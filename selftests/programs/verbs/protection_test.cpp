// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Keys, bounds and rights: the status at each end, and that memory is left alone.

#include <functional>

#include "support/fixture.hpp"

namespace verbs {
namespace {

constexpr uint32_t kWord = sizeof(uint64_t);

// A slice that may not be used as asked, and what keeps it that way.
struct Forbidden {
  Slice slice;
  Handle<ibv_pd> pd{};
  Handle<ibv_mr> mr{};
};

enum class Fault { WrongKey, NoSuchKey, Deregistered, OtherPd, BeforeStart, PastEnd, NoRight };

struct NamedFault {
  Fault fault;
  const char* name;
};

constexpr std::array<NamedFault, 7> kFaults{{
    {Fault::WrongKey, "a key with a wrong low byte"},
    {Fault::NoSuchKey, "a key far out of range"},
    {Fault::Deregistered, "a deregistered MR"},
    {Fault::OtherPd, "an MR of another PD"},
    {Fault::BeforeStart, "starting one byte before the MR"},
    {Fault::PastEnd, "ending one byte after the MR"},
    {Fault::NoRight, "an MR without the right"},
}};

Forbidden forbid(Node& node, Fault fault, unsigned right, uint32_t length = kWord) {
  Forbidden forbidden{node.memory().take(length, kWord)};
  Slice& slice = forbidden.slice;
  if (fault == Fault::OtherPd) forbidden.pd = own(ibv_alloc_pd(node.context()), "PD");

  Slice covered = slice;
  if (fault == Fault::BeforeStart) covered = slice.part(1, length - 1);
  if (fault == Fault::PastEnd) covered = slice.part(0, length - 1);
  unsigned access = kFullAccess;
  // The remote rights to write cannot be had without the local one.
  if (fault == Fault::NoRight) access = right == IBV_ACCESS_LOCAL_WRITE ? 0 : access & ~right;
  forbidden.mr = covered.register_in(forbidden.pd ? forbidden.pd.get() : node.pd(), access);
  slice = slice.through(*forbidden.mr);

  const uint32_t flipped = fault == Fault::WrongKey    ? 1
                           : fault == Fault::NoSuchKey ? 0xfff00000
                                                       : 0;
  slice.lkey ^= flipped;
  slice.rkey ^= flipped;
  if (fault == Fault::Deregistered) forbidden.mr.reset();
  return forbidden;
}

// Would change the target, whichever the opcode.
Request request_for(ibv_wr_opcode opcode, const Slice& local, const Slice& remote) {
  return {.opcode = opcode,
          .local = {local},
          .remote = remote,
          .compare_add = remote.expected_word(),
          .swap = ~remote.expected_word()};
}

class Protection : public TwoNodes {
 protected:
  void expect_failure(const Qp& qp, const Request& request, ibv_wc_status status) {
    qp.post(request);
    ASSERT_TRUE(qp.sends().yields({.status = status, .qpn = qp.number()}));
    ASSERT_TRUE(qp.reaches(IBV_QPS_ERR));
  }

  void with_each_forbidden_target(const std::function<void(const Connection&)>& check_responder) {
    for (const auto& [fault, name] : kFaults) {
      for (const ibv_wr_opcode opcode : kOneSided) {
        SCOPED_TRACE(label(name_of(opcode), name));
        const Connection connection = connected();
        const Forbidden target = forbid(remote, fault, traits_of(opcode).remote_access);
        expect_failure(connection.requester,
                       request_for(opcode, local.memory().take_word(), target.slice),
                       IBV_WC_REM_ACCESS_ERR);
        check_responder(connection);
        ASSERT_TRUE(memory_matches_model());
      }
    }
  }
};

using CommonProtection = Protection;
using HnsxProtection = Protection;

TEST_F(CommonProtection, AnMrIsUsableToItsEdgesWithOnlyTheRightNeeded) {
  const Connection connection = connected();
  Traffic traffic(connection);
  for (const ibv_wr_opcode opcode : {IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ}) {
    const bool reads = opcode == IBV_WR_RDMA_READ;
    const Slice here = local.take(9000);
    const Slice there = remote.take(9000);
    const auto local_mr = here.register_in(local.pd(), reads ? IBV_ACCESS_LOCAL_WRITE : 0);
    const auto remote_mr = there.register_in(
        remote.pd(), traits_of(opcode).remote_access | (reads ? 0 : IBV_ACCESS_LOCAL_WRITE));
    traffic.transfer(opcode, {here.through(*local_mr)}, {there.through(*remote_mr)});
    ASSERT_TRUE(traffic.succeeds()) << name_of(opcode);
  }
}

TEST_F(CommonProtection, AForbiddenTargetIsARemoteAccessError) {
  with_each_forbidden_target(
      [](const Connection& connection) { ASSERT_TRUE(connection.responder.reaches(IBV_QPS_ERR)); });
}

// rxe raises no event.
TEST_F(HnsxProtection, AForbiddenTargetRaisesAnAccessErrorAtTheResponder) {
  with_each_forbidden_target([&](const Connection& connection) {
    ASSERT_TRUE(remote.raises(IBV_EVENT_QP_ACCESS_ERR, connection.responder.get()));
  });
}

TEST_F(CommonProtection, ALongTransferThatWouldEndPastTheMrNeverStarts) {
  for (const ibv_wr_opcode opcode : {IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ}) {
    SCOPED_TRACE(name_of(opcode));
    const Connection connection = connected();
    const Forbidden target = forbid(remote, Fault::PastEnd, 0, 5000);
    expect_failure(connection.requester, request_for(opcode, local.take(5000), target.slice),
                   IBV_WC_REM_ACCESS_ERR);
    ASSERT_TRUE(memory_matches_model());
  }
}

// A translation that the device has cached must go with the MR.
TEST_F(HnsxProtection, AKeyThatWasJustUsedDiesWithItsMr) {
  for (const bool at_target : {true, false}) {
    SCOPED_TRACE(at_target ? "rkey" : "lkey");
    const Connection connection = connected();
    Slice source = local.take(100);
    Slice target = remote.take(100);
    Slice& doomed = at_target ? target : source;
    auto mr = doomed.register_in((at_target ? remote : local).pd(), kFullAccess);
    doomed = doomed.through(*mr);
    Traffic traffic(connection);
    traffic.transfer(IBV_WR_RDMA_WRITE, {source}, {target});
    ASSERT_TRUE(traffic.succeeds());

    mr.reset();
    source.scramble();
    expect_failure(connection.requester, request_for(IBV_WR_RDMA_WRITE, source, target),
                   at_target ? IBV_WC_REM_ACCESS_ERR : IBV_WC_LOC_PROT_ERR);
    ASSERT_TRUE(memory_matches_model());
  }
}

TEST_F(CommonProtection, ARightThatTheQpLacksMakesAnInvalidRequest) {
  for (const ibv_wr_opcode opcode : kOneSided) {
    SCOPED_TRACE(name_of(opcode));
    const Connection connection =
        connected({}, {.access = kRemoteAccess & ~traits_of(opcode).remote_access});
    const Slice target = remote.memory().take_word();
    expect_failure(connection.requester, request_for(opcode, local.memory().take_word(), target),
                   IBV_WC_REM_INV_REQ_ERR);
    ASSERT_TRUE(memory_matches_model());
  }
}

// rxe reports a bad lkey as a flush or as a QP operation error.
TEST_F(HnsxProtection, AForbiddenLocalBufferIsALocalProtectionError) {
  for (const auto& [fault, name] : kFaults) {
    for (const ibv_wr_opcode opcode : {IBV_WR_SEND, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ}) {
      // Local reading needs no right.
      if (fault == Fault::NoRight && opcode != IBV_WR_RDMA_READ) continue;
      SCOPED_TRACE(label(name_of(opcode), name));
      const Connection connection = connected();
      const Forbidden buffer = forbid(local, fault, IBV_ACCESS_LOCAL_WRITE);
      const Slice target = remote.memory().take_word();
      connection.responder.receive({.into = {target}});
      expect_failure(connection.requester, request_for(opcode, buffer.slice, target),
                     IBV_WC_LOC_PROT_ERR);
      ASSERT_TRUE(connection.responder.receives().is_empty());
      ASSERT_TRUE(memory_matches_model());
    }
  }
}

TEST_F(HnsxProtection, RequestsBeforeABadOneSucceedAndThoseAfterAreFlushed) {
  for (const bool at_target : {true, false}) {
    SCOPED_TRACE(at_target ? "rkey" : "lkey");
    const Connection connection = connected();
    std::vector<Request> chain;
    for (uint64_t id = 0; id < 3; ++id) {
      const Slice source = local.take(2500);
      chain.emplace_back(request_for(IBV_WR_RDMA_WRITE, source, remote.take(2500))).id = id;
    }
    (at_target ? chain[1].remote.rkey : chain[1].local[0].lkey) ^= 1;
    expect_copy(chain[0].local, {chain[0].remote});
    ASSERT_EQ(post_chain(connection.requester.get(), chain).error, 0);

    const Cq& cq = connection.requester.sends();
    ASSERT_TRUE(cq.yields({.id = 0}));
    ASSERT_TRUE(
        cq.yields({.id = 1, .status = at_target ? IBV_WC_REM_ACCESS_ERR : IBV_WC_LOC_PROT_ERR}));
    ASSERT_TRUE(cq.yields({.id = 2, .status = IBV_WC_WR_FLUSH_ERR}));
    ASSERT_TRUE(memory_matches_model());
  }
}

// rxe calls it a QP operation error.
TEST_F(HnsxProtection, AForbiddenReceiveBufferFailsAtBothEnds) {
  for (const auto& [fault, name] : kFaults) {
    SCOPED_TRACE(name);
    const Connection connection = connected();
    const Forbidden buffer = forbid(remote, fault, IBV_ACCESS_LOCAL_WRITE);
    connection.responder.receive({.into = {buffer.slice}});
    expect_failure(connection.requester, {.local = {local.take(kWord)}}, IBV_WC_REM_OP_ERR);
    ASSERT_TRUE(connection.responder.receives().yields({.status = IBV_WC_LOC_PROT_ERR}));
    ASSERT_TRUE(memory_matches_model());
  }
}

// rxe answers with a remote operation error, where the specification has an invalid request.
TEST_F(HnsxProtection, AShortReceiveFailsAtBothEnds) {
  for (const uint32_t length : {1, 100, 1025, 3000}) {
    SCOPED_TRACE(label(length, "bytes"));
    const Connection connection = connected();
    const Slice buffer = remote.take(length - 1);
    connection.responder.receive({1, {buffer}});
    connection.responder.receive({2, {remote.take(length)}});
    expect_failure(connection.requester, {.local = {local.take(length)}}, IBV_WC_REM_INV_REQ_ERR);

    const Cq& cq = connection.responder.receives();
    ASSERT_TRUE(cq.yields({.id = 1, .status = IBV_WC_LOC_LEN_ERR}));
    ASSERT_TRUE(cq.yields({.id = 2, .status = IBV_WC_WR_FLUSH_ERR}));
    buffer.accept_contents();
    ASSERT_TRUE(memory_matches_model());
  }
}

TEST_F(HnsxProtection, OnlyTheBytesThatAMessageFillsMustLieInTheMr) {
  constexpr uint32_t kRegistered = 4096;
  const Srq srq(remote, kDepth);
  for (const QpShape& shape : {QpShape{}, QpShape{.type = IBV_QPT_UC}, QpShape{.srq = &srq}}) {
    SCOPED_TRACE(label("type", shape.type, shape.srq ? "with an SRQ" : ""));
    const Connection connection{Qp(local, {.type = shape.type}), Qp(remote, shape)};
    Slice buffer = remote.take(2 * kRegistered);
    const auto mr = buffer.part(0, kRegistered).register_in(remote.pd(), kFullAccess);
    buffer = buffer.through(*mr);
    Traffic traffic(connection);
    for (const uint32_t length : {1000U, kRegistered}) {
      traffic.transfer(IBV_WR_SEND, {local.take(length)}, {buffer});
      ASSERT_TRUE(traffic.succeeds());
    }

    connection.responder.receive({.into = {buffer}});
    connection.requester.post({.local = {local.take(kRegistered + 1)}});
    ASSERT_TRUE(connection.responder.receives().yields({.status = IBV_WC_LOC_PROT_ERR}));
    buffer.part(0, kRegistered).accept_contents();
    ASSERT_TRUE(memory_matches_model());
  }
}

TEST_F(HnsxProtection, AWriteWithImmediateToAForbiddenTargetFailsItsReceive) {
  for (const auto& [fault, name] : kFaults) {
    SCOPED_TRACE(name);
    const Connection connection = connected();
    const Forbidden target = forbid(remote, fault, IBV_ACCESS_REMOTE_WRITE);
    for (const uint64_t id : {1, 2}) connection.responder.receive({id, {}});
    expect_failure(connection.requester,
                   request_for(IBV_WR_RDMA_WRITE_WITH_IMM, local.take(kWord), target.slice),
                   IBV_WC_REM_ACCESS_ERR);

    const Cq& cq = connection.responder.receives();
    ASSERT_TRUE(cq.yields({.id = 1, .status = IBV_WC_LOC_ACCESS_ERR}));
    ASSERT_TRUE(cq.yields({.id = 2, .status = IBV_WC_WR_FLUSH_ERR}));
    ASSERT_TRUE(memory_matches_model());
  }
}

}  // namespace
}  // namespace verbs
