// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "driver/objects/srq.hpp"

#include "driver/contexts/contexts.hpp"
#include "driver/objects/cq.hpp"
#include "hw/qp_layout.hpp"
#include "queue/doorbell.hpp"

namespace hnsx::driver {

Errno Srq::create(hnsx_srq_init& init, const UserCall* call) {
  const Caps& caps = device_.caps();
  if (!caps.has(hw::Capability::Srq) || (init.xrcd && !call)) return Errno::NotSupported;
  if (init.max_wr == 0) return Errno::Invalid;
  RETURN_IF_FAILED(device_.check(
      {{"max_wr", init.max_wr, caps.max_srq_wqes}, {"max_sge", init.max_sge, caps.max_srq_sge}}));
  depth_ = hw::queue_depth_for(init.max_wr);
  format_ = queue::ReceiveFormat::holding(init.max_sge, caps.hip08);
  by_record_ = caps.has(hw::Capability::SrqRecordDoorbell) &&
               (!call || (call->request.req_cap_flags & HNSX_SRQ_CAP_RECORD_DB) != 0);

  if (!buffers_) return Errno::NoMemory;
  RETURN_IF_FAILED(call ? pin_memory(*call) : allocate_memory());
  ASSIGN_OR_RETURN(number_, device_.srqns.lease());
  ASSIGN_OR_RETURN(entry_, device_.srqcs.acquire(number()));
  ASSIGN_OR_RETURN(listing_, device_.events.srqs.add(number(), *this));
  SrqDescription description{number(),
                             pdn_,
                             depth_,
                             format_.sges,
                             buffers_->wqes.placement(),
                             buffers_->indices.placement()};
  if (by_record_) description.record = record_.dma();
  if (init.xrcd) {
    description.xrcdn = static_cast<Xrcd*>(init.xrcd)->number();
    description.xrc_cqn = static_cast<Cq*>(init.cq)->number();
  }
  const hw::Srqc srqc = srq_context(description);
  ASSIGN_OR_RETURN(context_, device_.mailbox.install(hw::MailboxOp::CreateSrqc,
                                                     hw::MailboxOp::DestroySrqc, number(), srqc));

  init.max_wr = depth_;
  init.max_sge = max_sge();
  if (call) {
    call->response.srqn = number();
    if (by_record_) call->response.cap_flags = HNSX_SRQ_CAP_RECORD_DB;
  }
  return Errno::Ok;
}

MttShape Srq::wqes_shape(u32 depth) const {
  return {run_of(depth * format_.bytes(), device_.caps().ring_hops)};
}

MttShape Srq::indices_shape(u32 depth) const {
  return {run_of(depth * sizeof(u32), device_.caps().ring_hops)};
}

Errno Srq::pin_memory(const UserCall& call) {
  const hnsx_ib_create_srq& request = call.request;
  if ((request.req_cap_flags & ~HNSX_SRQ_CAP_RECORD_DB) != 0) return Errno::Invalid;
  if (by_record_) RETURN_IF_FAILED(record_.pin(call.user.records(), request.db_addr));
  return pin(*buffers_, depth_, request.buf_addr, request.que_addr);
}

Errno Srq::pin(Buffers& buffers, u32 depth, u64 wqes, u64 indices) {
  RETURN_IF_FAILED(
      buffers.wqes.pin(device_.ibdev, device_.pool, wqes_shape(depth), wqes, Use::Read));
  return buffers.indices.pin(device_.ibdev, device_.pool, indices_shape(depth), indices, Use::Read);
}

Errno Srq::resize(u32 depth, const hnsx_ib_resize_srq& request) {
  if (ring_ || !device_.caps().has(hw::Extension::ResizeSrq)) return Errno::NotSupported;
  RETURN_IF_FAILED(device_.check({{"max_wr", depth, device_.caps().max_srq_wqes}}));
  if (depth != hw::queue_depth_for(depth)) return Errno::Invalid;
  auto buffers = os::make<Buffers>();
  if (!buffers) return Errno::NoMemory;
  RETURN_IF_FAILED(pin(*buffers, depth, request.buf_addr, request.que_addr));

  const os::MutexGuard guard(device_.resize_lock);
  if (depth <= depth_) return Errno::Invalid;
  RETURN_IF_FAILED(device_.mailbox.modify(
      {hw::MailboxOp::ModifySrqc, number()},
      srq_move(depth, buffers->wqes.placement(), buffers->indices.placement())));
  std::swap(buffers_, buffers);
  depth_ = depth;
  return Errno::Ok;
}

Errno Srq::allocate_memory() {
  wr_ids_ = os::make_array<u64>(depth_);
  if (!wr_ids_) return Errno::NoMemory;
  if (by_record_) RETURN_IF_FAILED(record_.allocate(device_.pool));
  RETURN_IF_FAILED(buffers_->wqes.allocate(device_.pool, wqes_shape(depth_)));
  RETURN_IF_FAILED(buffers_->indices.allocate(device_.pool, indices_shape(depth_)));
  ring_.emplace(buffers_->wqes.view(), buffers_->indices.view(), depth_, format_, wr_ids_.get());
  return Errno::Ok;
}

Errno Srq::set_limit(u32 limit) {
  RETURN_IF_FAILED(device_.check({{"srq_limit", limit, depth_}}));
  hw::Change<hw::Srqc> change;
  hr_reg_write(change, hw::SRQC_LIMIT_WL, limit);
  return device_.mailbox.modify({hw::MailboxOp::ModifySrqc, number()}, change);
}

Result<u32> Srq::limit() {
  hw::Srqc srqc;
  RETURN_IF_FAILED(device_.read_context(HNSX_SRQC, number(), &srqc).error());
  return hr_reg_read(srqc, hw::SRQC_LIMIT_WL);
}

Errno Srq::post(Requests<hnsx_recv_request> requests) {
  const auto post = [this](const hnsx_recv_request& request) {
    return ring_->post(request.wr_id, segments_of(request));
  };
  const auto ring = [this] {
    if (by_record_)
      queue::record_produced(record_.word(), ring_->producer_index());
    else
      device_.bus.ring(queue::srq_doorbell(number(), ring_->producer_index()));
  };
  const os::IrqSpinGuard guard(lock_);
  return post_each(requests, post, ring);
}

u64 Srq::retire(u32 wqe_index) {
  const os::IrqSpinGuard guard(lock_);
  return ring_->retire(wqe_index);
}

}  // namespace hnsx::driver
