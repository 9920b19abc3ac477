// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Verbs calls that go the same way each time, and that libhns and our provider both take. No ring
// is gone round, so that the card's recorder sees every WQE.

#include "support/fixture.hpp"

namespace verbs {
namespace {

using UserClient = TwoNodes;

constexpr unsigned kInline = IBV_SEND_INLINE;

uint64_t address_of(const Bytes& bytes) { return reinterpret_cast<uintptr_t>(bytes.data()); }

Bytes sum_of(const uint8_t* value, Bytes addend) {
  unsigned carry = 0;
  for (uint8_t& byte : addend) {
    carry += byte + *value++;
    byte = std::exchange(carry, carry >> 8);
  }
  return addend;
}

void exchange_everything(const Qp& requester, const Qp& responder) {
  Traffic traffic(requester, responder);
  Memory& here = requester.node().memory();
  Memory& there = responder.node().memory();
  traffic.transfer_by_each_opcode(3000);
  traffic.transfer(IBV_WR_SEND, here.take_each({1, 0, 2000, 30, 4}), there.take_each({35, 2000}),
                   IBV_SEND_SOLICITED | IBV_SEND_FENCE);
  traffic.transfer(IBV_WR_SEND, 20, IBV_SEND_INLINE);
  for (const ibv_wr_opcode opcode : kAtomics) {
    const Slice word = there.take_word();
    traffic.atomic(opcode, word, word.expected_word(), 0x0123456789abcdef);
  }
  ASSERT_TRUE(traffic.succeeds());
}

void write_and_read(const Connection& connection, const Slice& target) {
  Traffic traffic(connection);
  for (const ibv_wr_opcode opcode : {IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ})
    traffic.transfer(opcode, {connection.requester.node().take(target.length)}, {target});
  ASSERT_TRUE(traffic.succeeds());
}

TEST_F(UserClient, Connected) {
  const Connection connection = connected({.sges = 6, .inline_bytes = 32});
  exchange_everything(connection.requester, connection.responder);
  exchange_everything(connection.responder, connection.requester);
}

// The operands go by pointer, and the length of the one SGE is the width.
TEST_F(UserClient, WideAtomics) {
  const Connection connection = connected({.sges = 10});
  for (const uint32_t width : {16, 32, 64}) {
    for (const ibv_wr_opcode opcode : kAtomics) {
      SCOPED_TRACE(label(name_of(opcode), width));
      const Slice target = remote.memory().take(width, width);
      const Slice result = local.take(width);
      const Bytes old(target.model, target.model + width);
      Bytes operand(width);
      fill_randomly(operand);

      const bool swap = opcode == IBV_WR_ATOMIC_CMP_AND_SWP;
      connection.requester.post({.opcode = opcode,
                                 .local = {result},
                                 .remote = target,
                                 .compare_add = address_of(swap ? old : operand),
                                 .swap = address_of(operand)});
      ASSERT_TRUE(connection.requester.sends().yields({}));
      expect_copy({target}, {result});
      std::ranges::copy(swap ? operand : sum_of(old.data(), operand), target.model);
      ASSERT_TRUE(memory_matches_model());
    }
  }
}

TEST_F(UserClient, Datagrams) {
  const QpShape shape{.type = IBV_QPT_UD, .sges = 2, .inline_bytes = 32};
  const Qp sender(local, shape);
  const Qp receiver(remote, shape);
  sender.open_for_datagrams();
  receiver.open_for_datagrams();
  ibv_ah_attr route = local.route_to(remote);
  route.grh.flow_label = 0x9d2b7;  // or the source port is chosen at random
  const auto ah = own(ibv_create_ah(local.pd(), &route), "AH");

  for (const uint32_t length : {7, 32, 3000}) {
    const Slices source = local.memory().take_each({3, length - 3});
    const Slice buffer = remote.take(sizeof(ibv_grh) + length);
    expect_copy(source, {buffer.part(sizeof(ibv_grh), length)});
    receiver.receive({.into = {buffer}});
    sender.post({.local = source,
                 .flags = IBV_SEND_SIGNALED | (length <= shape.inline_bytes ? kInline : 0),
                 .destination = {ah.get(), receiver.number(), kQkey}});
    ASSERT_TRUE(sender.sends().yields({}));
    ASSERT_TRUE(receiver.receives().yields({.length = buffer.length}));
    buffer.part(0, sizeof(ibv_grh)).accept_contents();
  }
}

TEST_F(UserClient, Reregistration) {
  const Connection connection(Qp{remote}, Qp{local});
  const auto mr = local.take(20'000).register_in(local.pd(), IBV_ACCESS_REMOTE_READ);
  const Slice moved = local.take(30'000);
  ASSERT_EQ(ibv_rereg_mr(mr.get(), IBV_REREG_MR_CHANGE_TRANSLATION | IBV_REREG_MR_CHANGE_ACCESS,
                         nullptr, moved.data, moved.length, kFullAccess),
            0);
  write_and_read(connection, moved.through(*mr));
}

TEST_F(UserClient, Windows) {
  const Connection connection(Qp{remote}, Qp{local});
  const Slice whole = local.take(20'000);
  const auto mr = whole.register_in(local.pd(), IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND);
  Slice part = whole.part(3000, 9000);
  const ibv_mw_bind_info where{mr.get(), part.address(), part.length, kRemoteAccess};

  const auto first = own(ibv_alloc_mw(local.pd(), IBV_MW_TYPE_1), "MW");
  ibv_mw_bind binding{0, IBV_SEND_SIGNALED, where};
  ASSERT_EQ(ibv_bind_mw(connection.responder.get(), first.get(), &binding), 0);

  const auto second = own(ibv_alloc_mw(local.pd(), IBV_MW_TYPE_2), "MW");
  ibv_send_wr request{};
  ibv_send_wr* refused = nullptr;
  request.opcode = IBV_WR_BIND_MW;
  request.send_flags = IBV_SEND_SIGNALED;
  request.bind_mw = {second.get(), ibv_inc_rkey(second->rkey), where};
  ASSERT_EQ(ibv_post_send(connection.responder.get(), &request, &refused), 0);

  for (const uint32_t key : {first->rkey, request.bind_mw.rkey}) {
    ASSERT_TRUE(connection.responder.sends().yields({.opcode = IBV_WC_BIND_MW}));
    part.rkey = key;
    write_and_read(connection, part);
  }
}

// Without SENDs: libhns announces an SRQ's receives by a doorbell, which the engine cannot hear.
TEST_F(UserClient, Xrc) {
  for (const auto& [from, to] : {std::pair{&local, &remote}, {&remote, &local}}) {
    const auto xrcd = open_xrcd(*to);
    const auto cq = std::make_shared<Cq>(*to, kDepth);
    const Srq srq(to->pd(), xrcd.get(), *cq);
    const Connection connection(
        Qp(*from, {.type = IBV_QPT_XRC_SEND}),
        Qp(*to, {.type = IBV_QPT_XRC_RECV, .srq = &srq, .cq = cq, .xrcd = xrcd.get()}));
    write_and_read(connection, to->take(5000));
  }
}

}  // namespace
}  // namespace verbs
