// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "support/qp.hpp"

#include <fcntl.h>

#include "support/random.hpp"
#include "support/wait.hpp"

namespace verbs {
namespace {

std::shared_ptr<Cq> cq_for(const Node& node, const QpShape& shape) {
  // A device may round the QP's depth up.
  return shape.cq ? shape.cq : std::make_shared<Cq>(node, 2 * std::max(shape.depth, kDepth));
}

ibv_qp* create(const Node& node, const QpShape& shape, ibv_qp_init_attr& attributes) {
  ibv_pd* const pd = shape.pd ? shape.pd : node.pd();
  if (!shape.dca && !shape.batches && !shape.xrcd && !shape.congestion)
    return ibv_create_qp(pd, &attributes);
  ibv_qp_init_attr_ex extended{};
  std::memcpy(&extended, &attributes, sizeof(attributes));
  extended.comp_mask = IBV_QP_INIT_ATTR_PD | (shape.batches ? IBV_QP_INIT_ATTR_SEND_OPS_FLAGS : 0);
  if (shape.xrcd) extended.comp_mask = IBV_QP_INIT_ATTR_XRCD;
  extended.pd = pd;
  extended.xrcd = shape.xrcd;
  extended.send_ops_flags =
      IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_IMM | shape.more_operations;
  if (shape.type == IBV_QPT_RC) {
    extended.send_ops_flags |= IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM |
                               IBV_QP_EX_WITH_RDMA_READ | IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP |
                               IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD;
  }
  hnsxdv_qp_init_attr direct{0, HNSXDV_QP_CREATE_ENABLE_DCA_MODE, shape.congestion};
  if (shape.dca) direct.comp_mask |= HNSXDV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS;
  if (shape.congestion) direct.comp_mask |= HNSXDV_QP_INIT_ATTR_MASK_CONGESTION;
  ibv_qp* qp = nullptr;
  if (direct.comp_mask == 0)
    qp = ibv_create_qp_ex(node.context(), &extended);
  else
    qp = (shape.create ? shape.create : hnsxdv_create_qp)(node.context(), &extended, &direct);
  attributes.cap = extended.cap;
  return qp;
}

}  // namespace

Srq::Srq(const Node& node, uint32_t depth, uint32_t sges) {
  ibv_srq_init_attr attributes{.srq_context = nullptr, .attr = {depth, sges, 0}};
  srq_ = own(ibv_create_srq(node.pd(), &attributes), "SRQ");
}

Srq::Srq(ibv_pd* pd, ibv_xrcd* xrcd, const Cq& cq) {
  ibv_srq_init_attr_ex attributes{};
  attributes.attr = {kDepth, 2, 0};
  attributes.comp_mask =
      IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD | IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ;
  attributes.srq_type = IBV_SRQT_XRC;
  attributes.pd = pd;
  attributes.xrcd = xrcd;
  attributes.cq = cq.get();
  srq_ = own(ibv_create_srq_ex(pd->context, &attributes), "XRC SRQ");
}

uint32_t Srq::number() const {
  uint32_t number = 0;
  EXPECT_EQ(ibv_get_srq_num(get(), &number), 0);
  return number;
}

ibv_srq_attr Srq::query() const {
  ibv_srq_attr attributes{};
  EXPECT_EQ(ibv_query_srq(get(), &attributes), 0);
  return attributes;
}

void Srq::receive(const Receive& receive) const {
  ASSERT_EQ(post_chain(get(), {receive}).error, 0);
}

Handle<ibv_xrcd> open_xrcd(const Node& node, int fd) {
  ibv_xrcd_init_attr attributes{IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS, fd, O_CREAT};
  return own(ibv_open_xrcd(node.context(), &attributes), "XRC domain");
}

Qp::Qp(Node& node, const QpShape& shape)
    : node_(&node), sends_(cq_for(node, shape)), receives_(cq_for(node, shape)), srq_(shape.srq) {
  ibv_qp_init_attr attributes{
      .qp_context = nullptr,
      .send_cq = sends_->get(),
      .recv_cq = receives_->get(),
      .srq = shape.srq ? shape.srq->get() : nullptr,
      .cap = {shape.depth, shape.depth, shape.sges, shape.sges, shape.inline_bytes},
      .qp_type = shape.type,
      .sq_sig_all = shape.signal_all,
  };
  qp_ = own(create(node, shape, attributes), "QP");
  granted_ = attributes.cap;
}

void Qp::modify(ibv_qp_state state, ibv_qp_attr attributes, int mask) const {
  attributes.qp_state = state;
  ASSERT_EQ(ibv_modify_qp(get(), &attributes, IBV_QP_STATE | mask), 0) << "to state " << state;
}

void Qp::to_init(const Path& path) {
  first_psn_ = path.first_psn.value_or(random_between(0, kPsnSpace - 1));
  ibv_qp_attr attributes{};
  attributes.port_num = kPort;
  attributes.qp_access_flags = path.access;
  modify(IBV_QPS_INIT, attributes, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
}

void Qp::to_rtr(const Qp& peer, const Path& path) {
  if (qp_->qp_type == IBV_QPT_XRC_SEND && peer.srq_) peer_srqn_ = peer.srq_->number();
  const int reliable =
      qp_->qp_type == IBV_QPT_UC ? 0 : IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
  ibv_qp_attr attributes{};
  attributes.ah_attr = node_->route_to(peer.node());
  if (path.peer_gid) attributes.ah_attr.grh.dgid = *path.peer_gid;
  attributes.path_mtu = path.mtu;
  attributes.dest_qp_num = peer.number();
  attributes.rq_psn = peer.first_psn();
  attributes.max_dest_rd_atomic = path.reads;
  attributes.min_rnr_timer = path.rnr_timer;
  modify(IBV_QPS_RTR, attributes,
         IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN | reliable);
}

void Qp::to_rts(const Path& path) const {
  ibv_qp_attr attributes{};
  attributes.sq_psn = first_psn_;
  attributes.timeout = path.ack_timeout;
  attributes.retry_cnt = path.retries;
  attributes.rnr_retry = path.rnr_retries;
  attributes.max_rd_atomic = path.reads;
  constexpr int kReliable =
      IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC;
  modify(IBV_QPS_RTS, attributes, IBV_QP_SQ_PSN | (qp_->qp_type == IBV_QPT_UC ? 0 : kReliable));
}

void Qp::open_for_datagrams() const {
  ibv_qp_attr attributes{};
  attributes.port_num = kPort;
  attributes.qkey = kQkey;
  modify(IBV_QPS_INIT, attributes, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY);
  move_to(IBV_QPS_RTR);
  modify(IBV_QPS_RTS, {}, IBV_QP_SQ_PSN);
}

void Qp::move_to(ibv_qp_state state) const { modify(state, {}, 0); }

ibv_qp_attr Qp::query(ibv_qp_init_attr* creation) const {
  constexpr int kEveryAttribute = (IBV_QP_DEST_QPN << 1) - 1;
  ibv_qp_attr attributes{};
  ibv_qp_init_attr unwanted{};
  EXPECT_EQ(ibv_query_qp(get(), &attributes, kEveryAttribute, creation ? creation : &unwanted), 0);
  return attributes;
}

testing::AssertionResult Qp::reaches(ibv_qp_state state) const {
  if (eventually([&] { return query().qp_state == state; })) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "state " << query().qp_state << ", not " << state;
}

void Qp::post(const Request& request) const {
  std::vector chain{request};
  if (!request.srqn) chain[0].srqn = peer_srqn_;
  ASSERT_EQ(post_chain(get(), chain).error, 0);
}

void Qp::receive(const Receive& receive) const {
  const std::vector chain{receive};
  ASSERT_EQ((srq_ ? post_chain(srq_->get(), chain) : post_chain(get(), chain)).error, 0);
}

void connect(Qp& a, Qp& b, const Path& path) {
  a.to_init(path);
  b.to_init(path);
  a.to_rtr(b, path);
  b.to_rtr(a, path);
  a.to_rts(path);
  b.to_rts(path);
}

Connection::Connection(Qp requesting, Qp responding, const Path& path)
    : requester(std::move(requesting)), responder(std::move(responding)) {
  connect(requester, responder, path);
}

}  // namespace verbs
