// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "objects/cq.hpp"

#include "common/error.hpp"
#include "objects/qp.hpp"

namespace hnsx::provider {

namespace {

u32 checked_depth(const Limits& limits, int entries) {
  if (entries < 1 || static_cast<u32>(entries) > limits.max_cqe) fail(EINVAL);
  return hw::queue_depth_for(entries);
}

}  // namespace

Cq::Cq(ibv_context* verbs, int entries, ibv_comp_channel* events, int vector,
       const Options& options)
    : libibverbs::VerbsCq{{.context = verbs,
                           .cqe = static_cast<int>(
                               checked_depth(context_of(verbs).limits(), entries))}},
      context_(context_of(verbs)),
      single_threaded_(options.single_threaded),
      timestamps_(options.timestamps),
      ignores_overrun_(options.ignores_overrun),
      record_(Block::line(context_.pool())),
      buffer_(allocate_ring(options.parent_domain, cqe)),
      ring_(queue::ContiguousBuffer(buffer_->data()), cqe, context_.cqe_size()) {
  no_lock_.elide();
  create_in_kernel(events, vector);
}

void Cq::create_in_kernel(const ibv_comp_channel* events, int vector) {
  const u32 flags = (timestamps_ ? IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION : 0) |
                    (ignores_overrun_ ? IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN : 0);
  const hnsx_ib_create_cq driver_request{.buf_addr = address_of(buffer_->data()),
                                         .db_addr = address_of(record_.data()),
                                         .cqe_size = context_.cqe_size(),
                                         .importer = context_.importer()};
  hnsx_ib_create_cq_resp driver_answer{};
  u32 granted = 0;
  Method method(UVERBS_OBJECT_CQ, UVERBS_METHOD_CQ_CREATE);
  method.add_handle(UVERBS_ATTR_CREATE_CQ_HANDLE, 0)
      .add_u32(UVERBS_ATTR_CREATE_CQ_CQE, ring_.depth())
      .add_u64(UVERBS_ATTR_CREATE_CQ_USER_HANDLE, address_of(static_cast<ibv_cq*>(this)))
      .add_u32(UVERBS_ATTR_CREATE_CQ_COMP_VECTOR, static_cast<u32>(vector))
      .add_u32(UVERBS_ATTR_CREATE_CQ_FLAGS, flags)
      .add_descriptor(UVERBS_ATTR_CREATE_CQ_EVENT_FD, context->async_fd)
      .add(UVERBS_ATTR_CREATE_CQ_RESP_CQE, Output(&granted))
      .add_driver_data(&driver_request, &driver_answer);
  if (events) method.add_descriptor(UVERBS_ATTR_CREATE_CQ_COMP_CHANNEL, events->fd);
  check(context_.memlock().explain(context_.uverbs().invoke(method), buffer_->size()));
  handle = method.new_handle();
  number_ = static_cast<u32>(driver_answer.cqn);
  has_record_ = context_.uses_slots() || (driver_answer.cap_flags & HNSX_CQ_CAP_RECORD_DB);
}

std::unique_ptr<RingMemory> Cq::allocate_ring(ibv_pd* domain, u32 depth) const {
  return std::make_unique<RingMemory>(context_.pool(), domain, size_t{depth} * context_.cqe_size(),
                                      HNSXDV_RES_TYPE_CQ);
}

int Cq::destroy() {
  const ib_uverbs_destroy_cq request{.cq_handle = handle};
  ib_uverbs_destroy_cq_resp answer{};
  if (const int error = context_.uverbs().destroy(IB_USER_VERBS_CMD_DESTROY_CQ, &request, &answer))
    return error;
  await_acknowledgements(*this, comp_events_completed, answer.comp_events_reported);
  await_acknowledgements(*this, async_events_completed, answer.async_events_reported);
  return 0;
}

int Cq::resize(int entries) {
  if (!context_.has(HNSX_FEATURE_RESIZE_CQ)) return EOPNOTSUPP;
  return errno_from([&] {
    const u32 depth = checked_depth(context_.limits(), entries);
    const std::lock_guard guard(lock_);
    if (entries < cqe) {
      for (Source* source = sources_.front(); source; source = sources_.after(*source))
        if (!source->qp.is_receive_queue(*source)) source->qp.run_posted_sends();
      if (ring_.unpolled() > static_cast<u32>(entries)) fail(EINVAL);
    }
    if (depth != ring_.depth()) move_locked(depth);
  });
}

void Cq::move_locked(u32 depth) {
  lock_.assert_held();
  std::unique_ptr buffer = allocate_ring(buffer_->domain(), depth);
  const auto ring = ring_.successor(queue::ContiguousBuffer(buffer->data()), depth);
  const ib_uverbs_resize_cq request{.cq_handle = handle, .cqe = depth};
  const hnsx_ib_resize_cq driver_request{.buf_addr = address_of(buffer->data())};
  ib_uverbs_resize_cq_resp answer{};
  const int error =
      context_.uverbs().call(IB_USER_VERBS_CMD_RESIZE_CQ, &request, &answer, &driver_request);
  check(context_.memlock().explain(error, buffer->size()));

  ring_.move_into(ring);
  buffer_ = std::move(buffer);
  cqe = static_cast<int>(depth);
}

int Cq::moderate(const ibv_modify_cq_attr& attributes) {
  if (attributes.attr_mask != IBV_CQ_ATTR_MODERATE) return EINVAL;
  const ib_uverbs_ex_modify_cq request{
      .cq_handle = handle,
      .attr_mask = attributes.attr_mask,
      .attr = {attributes.moderate.cq_count, attributes.moderate.cq_period}};
  return context_.uverbs().call(IB_USER_VERBS_CMD_FLAG_EXTENDED | IB_USER_VERBS_EX_CMD_MODIFY_CQ,
                                &request);
}

// It takes no lock, since an extended poll may be under way.
int Cq::arm(bool solicited_only) {
  if (context_.uses_slots()) {
    const ib_uverbs_req_notify_cq request{.cq_handle = handle, .solicited_only = solicited_only};
    return context_.uverbs().call(IB_USER_VERBS_CMD_REQ_NOTIFY_CQ, &request);
  }
  const u32 consumed = __atomic_load_n(&record_.word(0), __ATOMIC_RELAXED);
  context_.registers().ring(queue::cq_arm_doorbell(
      number_, consumed, cqe, arm_sequence_.load(std::memory_order_relaxed), solicited_only));
  return 0;
}

void Cq::add_xrc_srq(Srq& srq) {
  const std::lock_guard guard(lock_);
  xrc_srqs_[srq.number()] = &srq;
}

void Cq::remove_xrc_srq(Srq& srq) {
  const std::lock_guard guard(lock_);
  xrc_srqs_.erase(srq.number());
  const u32 removed = ring_.remove_if([&](const hw::Cqe& entry) {
    return !qp_of(entry) && hr_reg_read(entry, hw::CQE_XRC_SRQN) == srq.number();
  });
  if (removed > 0) publish_consumed_locked();
}

void Cq::purge_locked(Qp& qp) {
  lock_.assert_held();
  const u32 removed = ring_.remove_if([&qp](const hw::Cqe& entry) {
    if (hr_reg_read(entry, hw::CQE_LCL_QPN) != qp.qp_num) return false;
    if (qp.srq && queue::is_receive(entry)) qp.retire(entry);  // the SRQ lives on
    return true;
  });
  if (removed > 0) publish_consumed_locked();
}

}  // namespace hnsx::provider
