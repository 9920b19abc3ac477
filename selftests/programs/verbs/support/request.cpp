// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "support/request.hpp"

#include <stdexcept>

namespace verbs {
namespace {

const Slices& slices_of(const Request& request) { return request.local; }
const Slices& slices_of(const Receive& receive) { return receive.into; }

ibv_send_wr to_wr(const Request& request) {
  const OpcodeTraits traits = traits_of(request.opcode);
  const Slice& remote = request.remote;
  ibv_send_wr wr{};
  wr.wr_id = request.id;
  wr.opcode = request.opcode;
  wr.send_flags = request.flags;
  wr.qp_type.xrc.remote_srqn = request.srqn.value_or(0);

  if (traits.has_immediate) wr.imm_data = htobe32(request.immediate);
  if (wr.opcode == IBV_WR_SEND_WITH_INV || wr.opcode == IBV_WR_LOCAL_INV) {
    wr.invalidate_rkey = remote.rkey;
  }
  if (const Destination& to = request.destination; to.ah) {
    wr.wr.ud = {to.ah, to.qpn, to.qkey};
  } else if (traits.remote_access == IBV_ACCESS_REMOTE_ATOMIC) {
    wr.wr.atomic = {remote.address(), request.compare_add, request.swap, remote.rkey};
  } else if (traits.remote_access) {
    wr.wr.rdma = {remote.address(), remote.rkey};
  }
  return wr;
}

ibv_recv_wr to_wr(const Receive& receive) {
  ibv_recv_wr wr{};
  wr.wr_id = receive.id;
  return wr;
}

template <class Queue, class Wr, class Work>
PostResult link_and_post(int (*post)(Queue*, Wr*, Wr**), Queue* queue,
                         const std::vector<Work>& work) {
  std::vector<std::vector<ibv_sge>> sges(work.size());
  std::vector<Wr> chain(work.size());
  for (size_t i = 0; i < work.size(); ++i) {
    sges[i] = to_sges(slices_of(work[i]));
    chain[i] = to_wr(work[i]);
    chain[i].sg_list = sges[i].data();
    chain[i].num_sge = static_cast<int>(sges[i].size());
    if (i > 0) chain[i - 1].next = &chain[i];
  }

  Wr* refused = nullptr;
  const int error = post(queue, chain.data(), &refused);
  EXPECT_TRUE(error == 0 || refused) << "error " << error << " came without bad_wr";
  return {error, error && refused ? static_cast<size_t>(refused - chain.data()) : chain.size()};
}

}  // namespace

OpcodeTraits traits_of(ibv_wr_opcode opcode) {
  switch (opcode) {
    case IBV_WR_SEND:
      return {"SEND", IBV_WC_SEND, true};
    case IBV_WR_SEND_WITH_IMM:
      return {"SEND_WITH_IMM", IBV_WC_SEND, true, true};
    case IBV_WR_SEND_WITH_INV:
      return {"SEND_WITH_INV", IBV_WC_SEND, true};
    case IBV_WR_RDMA_WRITE:
      return {"WRITE", IBV_WC_RDMA_WRITE, false, false, IBV_ACCESS_REMOTE_WRITE};
    case IBV_WR_RDMA_WRITE_WITH_IMM:
      return {"WRITE_WITH_IMM", IBV_WC_RDMA_WRITE, true, true, IBV_ACCESS_REMOTE_WRITE};
    case IBV_WR_RDMA_READ:
      return {"READ", IBV_WC_RDMA_READ, false, false, IBV_ACCESS_REMOTE_READ};
    case IBV_WR_ATOMIC_FETCH_AND_ADD:
      return {"FETCH_AND_ADD", IBV_WC_FETCH_ADD, false, false, IBV_ACCESS_REMOTE_ATOMIC};
    case IBV_WR_ATOMIC_CMP_AND_SWP:
      return {"CMP_AND_SWP", IBV_WC_COMP_SWAP, false, false, IBV_ACCESS_REMOTE_ATOMIC};
    case IBV_WR_LOCAL_INV:
      return {"LOCAL_INV", IBV_WC_LOCAL_INV};
    default:
      throw std::invalid_argument("the tests do not know this opcode");
  }
}

std::ostream& operator<<(std::ostream& stream, const PostResult& result) {
  return stream << "errno " << result.error << " after " << result.accepted << " requests";
}

PostResult post_chain(ibv_qp* qp, const std::vector<Request>& requests) {
  return link_and_post(ibv_post_send, qp, requests);
}

PostResult post_chain(ibv_qp* qp, const std::vector<Receive>& receives) {
  return link_and_post(ibv_post_recv, qp, receives);
}

PostResult post_chain(ibv_srq* srq, const std::vector<Receive>& receives) {
  return link_and_post(ibv_post_srq_recv, srq, receives);
}

}  // namespace verbs
