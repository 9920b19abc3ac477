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

Srq::Memory::Memory(Pool& pool, ibv_pd* domain, u32 entries, const queue::ReceiveFormat& format)
    : depth(entries),
      wqes(pool, domain, depth * format.bytes(), HNSXDV_RES_TYPE_SRQ),
      indices(pool, domain, depth * sizeof(u32), HNSXDV_RES_TYPE_SRQ),
      wr_ids(std::make_unique_for_overwrite<u64[]>(depth)) {}

std::unique_ptr<Srq::Memory> Srq::allocate(u32 depth) const {
  return std::make_unique<Memory>(context_.pool(), pd, depth, format_);
}

Srq::Srq(ibv_context* verbs, ibv_srq_init_attr_ex& attributes)
    : ibv_srq{.context = verbs,
              .srq_context = attributes.srq_context,
              .pd = checked_domain(verbs, attributes),
              .mutex = PTHREAD_MUTEX_INITIALIZER,
              .cond = PTHREAD_COND_INITIALIZER},
      context_(context_of(context)),
      xrc_cq_(checked_xrc_cq(context, attributes)),
      format_(checked_format(context_.limits(), attributes.attr)),
      record_(Block::line(context_.pool())),
      memory_(allocate(checked_depth(context_.limits(), attributes.attr))),
      ring_(queue::ContiguousBuffer(memory_->wqes.data()),
            queue::ContiguousBuffer(memory_->indices.data()), memory_->depth, format_,
            memory_->wr_ids.get()) {
  create_in_kernel(attributes);
  if (const int error = xrc_cq_ ? errno_from([this] { xrc_cq_->add_xrc_srq(*this); }) : 0) {
    destroy();
    fail(error);
  }
  attributes.attr.max_wr = memory_->depth;
  attributes.attr.max_sge = format_.max_sge();
}

void Srq::create_in_kernel(const ibv_srq_init_attr_ex& attributes) {
  const hnsx_ib_create_srq driver_request{.buf_addr = address_of(memory_->wqes.data()),
                                          .db_addr = address_of(record_.data()),
                                          .que_addr = address_of(memory_->indices.data()),
                                          .req_cap_flags = HNSX_SRQ_CAP_RECORD_DB,
                                          .importer = context_.importer()};
  hnsx_ib_create_srq_resp driver_answer{};
  ibv_srq_attr granted{};
  Method method(UVERBS_OBJECT_SRQ, UVERBS_METHOD_SRQ_CREATE);
  method.add_handle(UVERBS_ATTR_CREATE_SRQ_HANDLE, 0)
      .add_handle(UVERBS_ATTR_CREATE_SRQ_PD_HANDLE, pd->handle)
      .add_u64(UVERBS_ATTR_CREATE_SRQ_USER_HANDLE, address_of(static_cast<ibv_srq*>(this)))
      .add_u64(UVERBS_ATTR_CREATE_SRQ_TYPE, xrc_cq_ ? IBV_SRQT_XRC : IBV_SRQT_BASIC)
      .add_u32(UVERBS_ATTR_CREATE_SRQ_MAX_WR, memory_->depth)
      .add_u32(UVERBS_ATTR_CREATE_SRQ_MAX_SGE, format_.max_sge())
      .add_u32(UVERBS_ATTR_CREATE_SRQ_LIMIT, attributes.attr.srq_limit)
      .add_descriptor(UVERBS_ATTR_CREATE_SRQ_EVENT_FD, context->async_fd)
      .add(UVERBS_ATTR_CREATE_SRQ_RESP_MAX_WR, Output(&granted.max_wr))
      .add(UVERBS_ATTR_CREATE_SRQ_RESP_MAX_SGE, Output(&granted.max_sge))
      .add_driver_data(&driver_request, &driver_answer);
  if (xrc_cq_) {
    method.add_handle(UVERBS_ATTR_CREATE_SRQ_XRCD_HANDLE, Xrcd::handle_of(context, attributes.xrcd))
        .add_handle(UVERBS_ATTR_CREATE_SRQ_CQ_HANDLE, xrc_cq_->handle)
        .add(UVERBS_ATTR_CREATE_SRQ_RESP_SRQ_NUM, Output(&number_));
  }
  check(context_.memlock().explain(context_.uverbs().invoke(method), memory_->pinned_bytes()));
  handle = method.new_handle();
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

int Srq::modify_in_kernel(const ibv_srq_attr& attributes, u32 mask, Input driver_request) {
  const ib_uverbs_modify_srq request{.srq_handle = handle,
                                     .attr_mask = mask,
                                     .max_wr = attributes.max_wr,
                                     .srq_limit = attributes.srq_limit};
  return context_.uverbs().call(IB_USER_VERBS_CMD_MODIFY_SRQ, &request, {}, driver_request);
}

int Srq::modify(ibv_srq_attr& attributes, int mask) {
  if (mask & ~(IBV_SRQ_MAX_WR | IBV_SRQ_LIMIT)) return EOPNOTSUPP;
  return errno_from([&] {
    if (mask & IBV_SRQ_MAX_WR) resize(attributes, mask & IBV_SRQ_LIMIT ? attributes.srq_limit : 0);
    if (mask & IBV_SRQ_LIMIT) check(modify_in_kernel(attributes, IBV_SRQ_LIMIT));
  });
}

// It never shrinks, since a receive may sit in any slot. A `limit` that will be refused changes
// nothing.
void Srq::resize(ibv_srq_attr& attributes, u32 limit) {
  if (!context_.has(HNSX_FEATURE_RESIZE_SRQ)) fail(EOPNOTSUPP);
  const u32 depth = checked_depth(context_.limits(), attributes);
  const std::lock_guard guard(lock_);
  if (attributes.max_wr < ring_.outstanding() || limit > attributes.max_wr) fail(EINVAL);
  if (depth > memory_->depth) {
    std::unique_ptr next = allocate(depth);
    const Ring ring =
        ring_.successor(queue::ContiguousBuffer(next->wqes.data()),
                        queue::ContiguousBuffer(next->indices.data()), depth, next->wr_ids.get());
    const hnsx_ib_resize_srq driver_request{.buf_addr = address_of(next->wqes.data()),
                                            .que_addr = address_of(next->indices.data())};
    const int error = modify_in_kernel({.max_wr = depth}, IBV_SRQ_MAX_WR, &driver_request);
    check(context_.memlock().explain(error, next->pinned_bytes()));
    ring_ = ring;
    memory_ = std::move(next);
  }
  attributes.max_wr = memory_->depth;
}

int Srq::query(ibv_srq_attr& attributes) {
  const ib_uverbs_query_srq request{.srq_handle = handle};
  ib_uverbs_query_srq_resp answer{};
  if (const int error = context_.uverbs().call(IB_USER_VERBS_CMD_QUERY_SRQ, &request, &answer))
    return error;
  attributes = {
      .max_wr = answer.max_wr, .max_sge = format_.max_sge(), .srq_limit = answer.srq_limit};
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

bool Srq::scatter(u32 wqe_index, std::span<const u8> data) {
  const std::lock_guard guard(lock_);
  return context_.regions()->scatter(data, ring_.sges_in(wqe_index), pd->handle);
}

u64 Srq::retire(u32 wqe_index) {
  const std::lock_guard guard(lock_);
  return ring_.retire(wqe_index);
}

}  // namespace hnsx::provider
