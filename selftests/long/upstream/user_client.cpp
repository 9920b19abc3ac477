// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Verbs calls that go the same way each time, and that libhns and our provider both take. No ring
// is gone round, so that the card's recorder sees every WQE.

#ifdef WITH_HNSDV
#include <infiniband/hnsdv.h>
#endif

#include "support/fixture.hpp"
#include "user_trace.hpp"

namespace verbs {
namespace {

class UserClient : public TwoNodes {
 protected:
  UserClient() { trace_data_path(local.context()); }
};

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

// On hip09, the first two come in the CQE, and the third in the receive WQE.
TEST_F(UserClient, ShortSends) {
  const Connection connection(Qp{remote}, Qp(local, {.sges = 3}));
  Traffic traffic(connection);
  for (const uint32_t length : {2, 32, 48, 200})
    traffic.transfer(IBV_WR_SEND_WITH_IMM, {remote.take(length)},
                     local.memory().take_each({1, length - 1}));
  ASSERT_TRUE(traffic.succeeds());
}

// The service level is the port's choice if it goes by DSCP.
TEST_F(UserClient, Chains) {
  const Connection connection = connected();
  ASSERT_EQ(
      post_chain(connection.requester.get(), {Request{.opcode = IBV_WR_RDMA_WRITE, .flags = 0},
                                              Request{.id = 1, .opcode = IBV_WR_RDMA_WRITE}}),
      (PostResult{0, 2}));
  ASSERT_TRUE(connection.requester.sends().yields({.id = 1}));
  write_and_read(connection, remote.take(100));
}

TEST_F(UserClient, Events) {
  const Connection connection = connected();
  ibv_cq* const cq = connection.requester.sends().get();
  write_and_read(connection, remote.take(100));
  ibv_modify_cq_attr moderation{IBV_CQ_ATTR_MODERATE, {16, 100}};
  ASSERT_EQ(ibv_modify_cq(cq, &moderation), 0);
  for (const int solicited_only : {1, 0}) ASSERT_EQ(ibv_req_notify_cq(cq, solicited_only), 0);
}

TEST_F(UserClient, Errors) {
  const Connection connection = connected();
  Slice unknown = remote.take(8);
  unknown.rkey = ~unknown.rkey;
  ASSERT_TRUE(is_denied(connection, IBV_WR_RDMA_READ, unknown));
}

#ifdef WITH_HNSDV
ibv_qp* create_with_either_provider(ibv_context* context, ibv_qp_init_attr_ex* attributes,
                                    const hnsxdv_qp_init_attr* direct) {
  if (!hnsdv_is_supported(context->device)) return hnsxdv_create_qp(context, attributes, direct);
  hnsdv_qp_init_attr theirs{};
  theirs.comp_mask = HNSDV_QP_INIT_ATTR_MASK_QP_CONGEST_TYPE;
  theirs.congest_type = direct->congestion;
  return hnsdv_create_qp(context, attributes, &theirs);
}

TEST_F(UserClient, Congestion) {
  for (const uint64_t algorithm : {HNSXDV_CONGESTION_DCQCN, HNSXDV_CONGESTION_LDCP,
                                   HNSXDV_CONGESTION_HC3, HNSXDV_CONGESTION_DIP}) {
    const Connection connection(
        Qp(local, {.congestion = algorithm, .create = create_with_either_provider}), Qp(remote));
    write_and_read(connection, remote.take(3000));
  }
}
#endif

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
