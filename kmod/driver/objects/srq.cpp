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

  RETURN_IF_FAILED(call ? pin_memory(*call) : allocate_memory());
  ASSIGN_OR_RETURN(number_, device_.srqns.lease());
  ASSIGN_OR_RETURN(entry_, device_.srqcs.acquire(number()));
  ASSIGN_OR_RETURN(listing_, device_.events.srqs.add(number(), *this));
  SrqDescription description{
      number(), pdn_, depth_, format_.sges, wqes_.placement(), indices_.placement()};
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

MttShape Srq::wqes_shape() const {
  return {run_of(depth_ * format_.bytes(), device_.caps().ring_hops)};
}

MttShape Srq::indices_shape() const {
  return {run_of(depth_ * sizeof(u32), device_.caps().ring_hops)};
}

Errno Srq::pin_memory(const UserCall& call) {
  const hnsx_ib_create_srq& request = call.request;
  if (request.reserved != 0 || (request.req_cap_flags & ~HNSX_SRQ_CAP_RECORD_DB) != 0)
    return Errno::Invalid;
  if (by_record_) RETURN_IF_FAILED(record_.pin(call.user.records(), request.db_addr));
  RETURN_IF_FAILED(
      wqes_.pin(device_.ibdev, device_.pool, wqes_shape(), request.buf_addr, Use::Read));
  return indices_.pin(device_.ibdev, device_.pool, indices_shape(), request.que_addr, Use::Read);
}

Errno Srq::allocate_memory() {
  wr_ids_ = os::make_array<u64>(depth_);
  if (!wr_ids_) return Errno::NoMemory;
  if (by_record_) RETURN_IF_FAILED(record_.allocate(device_.pool));
  RETURN_IF_FAILED(wqes_.allocate(device_.bus, device_.pool, wqes_shape()));
  RETURN_IF_FAILED(indices_.allocate(device_.bus, device_.pool, indices_shape()));
  ring_.emplace(wqes_.view(), indices_.view(), depth_, format_, wr_ids_.get());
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
