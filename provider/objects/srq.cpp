// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "objects/srq.hpp"

#include "common/chain.hpp"
#include "common/error.hpp"
#include "hw/qp_layout.hpp"
#include "objects/cq.hpp"
#include "objects/xrcd.hpp"
#include "queue/doorbell.hpp"

namespace hnsx::provider {
namespace {

u32 checked_depth(const Limits& limits, const ibv_srq_attr& wanted) {
  if (wanted.max_wr == 0 || wanted.max_wr > limits.max_srq_wr) fail(EINVAL);
  return hw::queue_depth_for(wanted.max_wr);
}

queue::ReceiveFormat checked_format(const Limits& limits, const ibv_srq_attr& wanted) {
  if (wanted.max_sge > limits.max_srq_sge) fail(EINVAL);
  return queue::ReceiveFormat::holding(wanted.max_sge, limits.terminated_receives);
}

ibv_pd* checked_domain(ibv_context* context, const ibv_srq_init_attr_ex& wanted) {
  return require_from(context, wanted.comp_mask & IBV_SRQ_INIT_ATTR_PD ? wanted.pd : nullptr);
}

Cq* checked_xrc_cq(ibv_context* context, const ibv_srq_init_attr_ex& wanted) {
  constexpr u32 kXrc =
      IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD | IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ;
  const ibv_srq_type type =
      wanted.comp_mask & IBV_SRQ_INIT_ATTR_TYPE ? wanted.srq_type : IBV_SRQT_BASIC;
  if ((wanted.comp_mask & ~kXrc) || (type != IBV_SRQT_BASIC && type != IBV_SRQT_XRC))
    fail(EOPNOTSUPP);
  if (type == IBV_SRQT_BASIC) return nullptr;
  return static_cast<Cq*>(require_from(context, wanted.comp_mask == kXrc ? wanted.cq : nullptr));
}

}  // namespace

Srq::Srq(ibv_context* verbs, ibv_srq_init_attr_ex& attributes)
    : ibv_srq{.context = verbs,
              .srq_context = attributes.srq_context,
              .pd = checked_domain(verbs, attributes),
              .mutex = PTHREAD_MUTEX_INITIALIZER,
              .cond = PTHREAD_COND_INITIALIZER},
      context_(context_of(context)),
      xrc_cq_(checked_xrc_cq(context, attributes)),
      depth_(checked_depth(context_.limits(), attributes.attr)),
      format_(checked_format(context_.limits(), attributes.attr)),
      wqes_(context_.pool(), pd, depth_ * format_.bytes(), HNSXDV_RES_TYPE_SRQ),
      indices_(context_.pool(), pd, depth_ * sizeof(u32), HNSXDV_RES_TYPE_SRQ),
      record_(Block::line(context_.pool())),
      wr_ids_(std::make_unique_for_overwrite<u64[]>(depth_)),
      ring_(queue::ContiguousBuffer(wqes_.data()), queue::ContiguousBuffer(indices_.data()), depth_,
            format_, wr_ids_.get()) {
  create_in_kernel(attributes);
  if (const int error = xrc_cq_ ? errno_from([this] { xrc_cq_->add_xrc_srq(*this); }) : 0) {
    destroy();
    fail(error);
  }
  attributes.attr.max_wr = depth_;
  attributes.attr.max_sge = format_.max_sge();
}

void Srq::create_in_kernel(const ibv_srq_init_attr_ex& attributes) {
  const ib_uverbs_create_xsrq request{
      .user_handle = address_of(static_cast<ibv_srq*>(this)),
      .srq_type = xrc_cq_ ? IBV_SRQT_XRC : IBV_SRQT_BASIC,
      .pd_handle = pd->handle,
      .max_wr = depth_,
      .max_sge = format_.max_sge(),
      .srq_limit = attributes.attr.srq_limit,
      .xrcd_handle = xrc_cq_ ? Xrcd::handle_of(context, attributes.xrcd) : 0,
      .cq_handle = xrc_cq_ ? xrc_cq_->handle : 0};
  const hnsx_ib_create_srq driver_request{.buf_addr = address_of(wqes_.data()),
                                          .db_addr = address_of(record_.data()),
                                          .que_addr = address_of(indices_.data()),
                                          .req_cap_flags = HNSX_SRQ_CAP_RECORD_DB};
  ib_uverbs_create_srq_resp answer{};
  hnsx_ib_create_srq_resp driver_answer{};
  const int error = context_.uverbs().call(IB_USER_VERBS_CMD_CREATE_XSRQ, &request, &answer,
                                           &driver_request, &driver_answer);
  check(context_.memlock().explain(error, wqes_.size() + indices_.size()));
  handle = answer.srq_handle;
  number_ = driver_answer.srqn;
  has_record_ = context_.uses_slots() || (driver_answer.cap_flags & HNSX_SRQ_CAP_RECORD_DB);
}

int Srq::destroy() {
  const ib_uverbs_destroy_srq request{.srq_handle = handle};
  ib_uverbs_destroy_srq_resp answer{};
  if (const int error = context_.uverbs().destroy(IB_USER_VERBS_CMD_DESTROY_SRQ, &request, &answer))
    return error;
  if (xrc_cq_) xrc_cq_->remove_xrc_srq(*this);
  await_acknowledgements(*this, events_completed, answer.events_reported);
  return 0;
}

int Srq::modify(const ibv_srq_attr& attributes, int mask) {
  const ib_uverbs_modify_srq request{.srq_handle = handle,
                                     .attr_mask = static_cast<u32>(mask),
                                     .max_wr = attributes.max_wr,
                                     .srq_limit = attributes.srq_limit};
  return context_.uverbs().call(IB_USER_VERBS_CMD_MODIFY_SRQ, &request);
}

int Srq::query(ibv_srq_attr& attributes) {
  const ib_uverbs_query_srq request{.srq_handle = handle};
  ib_uverbs_query_srq_resp answer{};
  if (const int error = context_.uverbs().call(IB_USER_VERBS_CMD_QUERY_SRQ, &request, &answer))
    return error;
  attributes = {.max_wr = depth_, .max_sge = format_.max_sge(), .srq_limit = answer.srq_limit};
  return 0;
}

int Srq::post(ibv_recv_wr* first, ibv_recv_wr** refused) {
  const std::lock_guard guard(lock_);
  const ChainResult chain = post_chain(first, refused, [this](const ibv_recv_wr& request) {
    return errno_of(ring_.post(request.wr_id, segments_of(request)));
  });
  if (!chain.posted_any) return chain.error;

  if (has_record_)
    queue::record_produced(record_.word(0), ring_.producer_index());
  else
    context_.registers().ring(queue::srq_doorbell(number_, ring_.producer_index()));
  return chain.error;
}

u64 Srq::retire(u32 wqe_index) {
  const std::lock_guard guard(lock_);
  return ring_.retire(wqe_index);
}

}  // namespace hnsx::provider
