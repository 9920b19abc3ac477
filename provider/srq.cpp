// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "srq.hpp"

#include "chain.hpp"
#include "error.hpp"
#include "hw/qp_layout.hpp"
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

}  // namespace

Srq::Srq(ibv_pd* domain, ibv_srq_attr& attributes)
    : ibv_srq{},
      context_(context_of(domain->context)),
      depth_(checked_depth(context_.limits(), attributes)),
      format_(checked_format(context_.limits(), attributes)),
      wqes_(Block::pages(context_.pool(), depth_ * format_.bytes())),
      indices_(Block::pages(context_.pool(), depth_ * sizeof(u32))),
      record_(Block::line(context_.pool())),
      wr_ids_(std::make_unique_for_overwrite<u64[]>(depth_)),
      ring_(queue::ContiguousBuffer(wqes_.data()), queue::ContiguousBuffer(indices_.data()), depth_,
            format_, wr_ids_.get()) {
  const ib_uverbs_create_srq request{.user_handle = address_of(static_cast<ibv_srq*>(this)),
                                     .pd_handle = domain->handle,
                                     .max_wr = depth_,
                                     .max_sge = format_.max_sge(),
                                     .srq_limit = attributes.srq_limit};
  const hnsx_ib_create_srq driver_request{.buf_addr = address_of(wqes_.data()),
                                          .db_addr = address_of(record_.data()),
                                          .que_addr = address_of(indices_.data()),
                                          .req_cap_flags = HNSX_SRQ_CAP_RECORD_DB};
  ib_uverbs_create_srq_resp answer{};
  hnsx_ib_create_srq_resp driver_answer{};
  check(context_.uverbs().call(IB_USER_VERBS_CMD_CREATE_SRQ, &request, &answer, &driver_request,
                               &driver_answer));
  handle = answer.srq_handle;
  number_ = driver_answer.srqn;
  has_record_ = context_.uses_slots() || (driver_answer.cap_flags & HNSX_SRQ_CAP_RECORD_DB);
  attributes.max_wr = depth_;
  attributes.max_sge = format_.max_sge();
}

int Srq::destroy() {
  const ib_uverbs_destroy_srq request{.srq_handle = handle};
  ib_uverbs_destroy_srq_resp answer{};
  if (const int error = context_.uverbs().destroy(IB_USER_VERBS_CMD_DESTROY_SRQ, &request, &answer))
    return error;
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
