// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Each limit, at its value and one past it.

#include "support/fixture.hpp"
#include "support/wait.hpp"

namespace verbs {
namespace {

constexpr uint32_t kMaxSges = 32;
constexpr uint32_t kMaxInline = 1024;
constexpr uint8_t kMaxReads = 16;

class Limits : public TwoNodes {
 protected:
  int qp_error(uint32_t ibv_qp_cap::*field, uint32_t value) {
    ibv_qp_init_attr attributes{};
    attributes.send_cq = attributes.recv_cq = cq.get();
    attributes.qp_type = IBV_QPT_RC;
    attributes.cap = {1, 1, 1, 1, 0};
    attributes.cap.*field = value;
    const int error = creation_error(ibv_create_qp(local.pd(), &attributes));
    EXPECT_GE(attributes.cap.*field, value);
    return error;
  }

  int srq_error(uint32_t depth, uint32_t sges) {
    ibv_srq_init_attr attributes{.srq_context = nullptr, .attr = {depth, sges, 0}};
    return creation_error(ibv_create_srq(local.pd(), &attributes));
  }

  int cq_error(int depth, int vector = 0) {
    return creation_error(ibv_create_cq(local.context(), depth, nullptr, nullptr, vector));
  }

  Slices one_byte_slices(uint32_t count) {
    return local.memory().take_each(std::vector<uint32_t>(count, 1));
  }

  const ibv_device_attr device = local.limits();
  Cq cq{local, 1};
};

using HnsxLimits = Limits;

TEST_F(HnsxLimits, QpCreation) {
  struct Limit {
    const char* name;
    uint32_t ibv_qp_cap::*field;
    uint32_t value;
  };
  ASSERT_EQ(device.max_sge, kMaxSges);
  const auto depth = static_cast<uint32_t>(device.max_qp_wr);
  for (const auto& [name, field, value] :
       {Limit{"send depth", &ibv_qp_cap::max_send_wr, depth},
        Limit{"receive depth", &ibv_qp_cap::max_recv_wr, depth},
        Limit{"send SGEs", &ibv_qp_cap::max_send_sge, kMaxSges},
        Limit{"receive SGEs", &ibv_qp_cap::max_recv_sge, kMaxSges},
        Limit{"inline bytes", &ibv_qp_cap::max_inline_data, kMaxInline}}) {
    EXPECT_EQ(qp_error(field, value), 0) << name;
    EXPECT_EQ(qp_error(field, value + 1), EINVAL) << name;
    EXPECT_EQ(qp_error(field, UINT32_MAX), EINVAL) << name;
  }
}

TEST_F(HnsxLimits, SrqCreation) {
  EXPECT_EQ(srq_error(device.max_srq_wr, 1), 0);
  EXPECT_EQ(srq_error(device.max_srq_wr + 1, 1), EINVAL);
  EXPECT_EQ(srq_error(1, device.max_srq_sge), 0);
  EXPECT_EQ(srq_error(1, device.max_srq_sge + 1), EINVAL);
}

TEST_F(HnsxLimits, CqCreation) {
  const int vectors = local.context()->num_comp_vectors;
  EXPECT_EQ(cq_error(0), EINVAL);
  EXPECT_EQ(cq_error(device.max_cqe), 0);
  EXPECT_EQ(cq_error(device.max_cqe + 1), EINVAL);
  EXPECT_EQ(cq_error(1, vectors - 1), 0);
  EXPECT_EQ(cq_error(1, vectors), EINVAL);
}

TEST_F(HnsxLimits, DepthsRoundUpToAPowerOfTwo) {
  for (const auto& [asked, granted] : {std::pair{1U, 64U}, {64, 64}, {65, 128}, {1000, 1024}}) {
    const Qp qp(local, {.depth = asked});
    EXPECT_EQ(qp.granted().max_send_wr, granted);
    EXPECT_EQ(qp.granted().max_recv_wr, granted);
  }
}

// Every SGE names the same memory, so that the message fits a small machine.
TEST_F(HnsxLimits, MessageSize) {
  ibv_port_attr port{};
  ASSERT_EQ(ibv_query_port(local.context(), kPort, &port), 0);
  Bytes sent(port.max_msg_sz / kMaxSges, 0x5a);
  Bytes received(sent.size());
  const auto repeated = [](const Bytes& bytes, const ibv_mr& mr) {
    return Slices(kMaxSges, Slice{.data = static_cast<uint8_t*>(mr.addr),
                                  .length = static_cast<uint32_t>(bytes.size()),
                                  .lkey = mr.lkey});
  };
  const auto from = own(ibv_reg_mr(local.pd(), sent.data(), sent.size(), 0), "a region");
  const auto to =
      own(ibv_reg_mr(remote.pd(), received.data(), received.size(), kFullAccess), "a region");
  const Connection connection = connected({.sges = kMaxSges});
  const Qp& requester = connection.requester;
  const Qp& responder = connection.responder;

  Request send{.local = repeated(sent, *from)};
  send.local.back().length++;
  EXPECT_EQ(post_chain(requester.get(), {send}), (PostResult{EINVAL, 0}));
  send.local.back().length--;
  ASSERT_EQ(post_chain(responder.get(), {Receive{.into = repeated(received, *to)}}).error, 0);
  ASSERT_EQ(post_chain(requester.get(), {send}).error, 0);
  std::optional<ibv_wc> arrival;
  ASSERT_TRUE(eventually([&] { return (arrival = responder.receives().poll()).has_value(); },
                         20 * kDeadline));
  EXPECT_TRUE(matches(arrival.value_or(ibv_wc{}), {.length = port.max_msg_sz}));
  EXPECT_TRUE(received == sent);
}

// No machine has so much memory: at the limit it is the pinning that fails.
TEST_F(HnsxLimits, RegionSize) {
  const auto error = [&](size_t size) {
    return creation_error(ibv_reg_mr(local.pd(), nullptr, size, 0));
  };
  EXPECT_EQ(error(device.max_mr_size), EFAULT);
  EXPECT_EQ(error(device.max_mr_size + 1), EINVAL);
}

TEST_F(HnsxLimits, PartitionKeys) {
  const Qp qp(local);
  for (const auto& [index, error] :
       {std::pair{+device.max_pkeys, EINVAL}, {device.max_pkeys - 1, 0}}) {
    ibv_qp_attr attributes{};
    attributes.qp_state = IBV_QPS_INIT;
    attributes.port_num = kPort;
    attributes.pkey_index = index;
    EXPECT_EQ(ibv_modify_qp(qp.get(), &attributes,
                            IBV_QP_STATE | IBV_QP_PORT | IBV_QP_PKEY_INDEX | IBV_QP_ACCESS_FLAGS),
              error);
  }
}

TEST_F(HnsxLimits, OutstandingReads) {
  ASSERT_EQ(device.max_qp_rd_atom, kMaxReads);
  ASSERT_EQ(device.max_qp_init_rd_atom, kMaxReads);
  Qp qp(local);
  qp.to_init();
  qp.to_rtr(qp, {.reads = kMaxReads});
  ibv_qp_attr attributes{};
  attributes.qp_state = IBV_QPS_RTS;
  attributes.max_rd_atomic = kMaxReads + 1;
  EXPECT_EQ(ibv_modify_qp(qp.get(), &attributes,
                          IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
                              IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC),
            EINVAL);
  qp.to_rts({.reads = kMaxReads});
}

TEST_F(HnsxLimits, OutstandingReadsComeBackAsTheyWereSet) {
  for (uint8_t reads = 0; reads <= kMaxReads; ++reads) {
    const ibv_qp_attr now = connected({}, {.reads = reads}).requester.query();
    EXPECT_EQ(now.max_rd_atomic, reads);
    EXPECT_EQ(now.max_dest_rd_atomic, reads);
  }
}

TEST_F(HnsxLimits, ARequestBeyondWhatWasGrantedIsRefusedAndSendsNothing) {
  const Connection connection = connected({.sges = 3, .inline_bytes = 100});
  const Qp& qp = connection.requester;
  const ibv_qp_cap& granted = qp.granted();
  const PostResult refused{EINVAL, 0};

  EXPECT_EQ(post_chain(qp.get(), {Request{.local = one_byte_slices(granted.max_send_sge + 1)}}),
            refused);
  EXPECT_EQ(post_chain(qp.get(), {Receive{.into = one_byte_slices(granted.max_recv_sge + 1)}}),
            refused);
  EXPECT_EQ(
      post_chain(qp.get(), {Request{.local = local.memory().take_each({granted.max_inline_data, 1}),
                                    .flags = IBV_SEND_INLINE}}),
      refused);

  Traffic traffic(connection);
  traffic.transfer(IBV_WR_SEND, granted.max_inline_data, IBV_SEND_SIGNALED | IBV_SEND_INLINE);
  traffic.transfer(IBV_WR_SEND, one_byte_slices(granted.max_send_sge),
                   {remote.take(granted.max_send_sge)});
  ASSERT_TRUE(traffic.succeeds());
  Traffic back(connection.responder, qp);
  back.transfer(IBV_WR_SEND, {remote.take(granted.max_recv_sge)},
                one_byte_slices(granted.max_recv_sge));
  ASSERT_TRUE(back.succeeds());
}

template <class Work>
std::vector<Work> numbered(uint32_t count) {
  std::vector<Work> work(count);
  for (uint32_t id = 0; id < count; ++id) work[id].id = id;
  return work;
}

TEST_F(HnsxLimits, FullQueuesRefuseMoreAndLoseNothing) {
  const Connection connection = connected();
  const auto& [requester, responder] = connection;
  const uint32_t depth = requester.granted().max_send_wr;
  const PostResult full{ENOMEM, depth};
  for (int lap = 0; lap < 2; ++lap) {
    ASSERT_EQ(post_chain(responder.get(), numbered<Receive>(depth + 1)), full);
    ASSERT_EQ(post_chain(requester.get(), numbered<Request>(depth + 1)), full);
    for (uint64_t id = 0; id < depth; ++id) {
      ASSERT_TRUE(requester.sends().yields({.id = id}));
      ASSERT_TRUE(responder.receives().yields({.id = id}));
    }
  }
  ASSERT_TRUE(works(connection));
}

TEST_F(HnsxLimits, AFullSrqRefusesMore) {
  const Srq srq(local, 100, 2);
  const ibv_srq_attr granted = srq.query();
  ASSERT_GE(granted.max_wr, 100U);
  EXPECT_EQ(post_chain(srq.get(), {Receive{.into = one_byte_slices(granted.max_sge + 1)}}),
            (PostResult{EINVAL, 0}));
  EXPECT_EQ(post_chain(srq.get(), numbered<Receive>(granted.max_wr + 1)),
            (PostResult{ENOMEM, granted.max_wr}));
}

}  // namespace
}  // namespace verbs
