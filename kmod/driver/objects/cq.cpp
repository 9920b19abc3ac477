// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "driver/objects/cq.hpp"

#include "driver/contexts/contexts.hpp"
#include "hw/qp_layout.hpp"
#include "queue/doorbell.hpp"

namespace hnsx::driver {
Errno Cq::create(hnsx_cq_init& init, const UserCall* call) {
  const Caps& caps = device_.caps();
  if ((init.timestamps && !(call && caps.has(hw::Extension::Timestamps))) ||
      (init.ignore_overrun && !(call && caps.has(hw::Extension::IgnoreOverrun))))
    return Errno::NotSupported;
  if (init.entries == 0) return Errno::Invalid;
  RETURN_IF_FAILED(device_.check(
      {{"cqe", init.entries, caps.max_cqes}, {"comp_vector", init.vector, caps.ceqs - 1}}));
  // QP1's CQ needs room for the sends of QP1's filter. Nothing says which CQ that will be, so every
  // kernel CQ that is made before QP1 gets the room.
  const u32 hidden = call || !owner_ || device_.has_gsi_filter() ? 0 : QpFilter::kOwnSends;
  depth_ = hw::queue_depth_for(std::min(init.entries + hidden, caps.max_cqes));

  if (!buffer_) return Errno::NoMemory;
  RETURN_IF_FAILED(call ? pin_memory(*call) : allocate_memory());
  const bool any_bank = caps.hip08 || caps.has(hw::Extension::AnyBank);
  const hw::Banks own_bank = 1 << (call ? call->user.cq_bank() : CqBanks::kKernel);
  ASSIGN_OR_RETURN(number_, device_.cqns.lease(any_bank ? hw::kAllCqBanks : own_bank));
  ASSIGN_OR_RETURN(entry_, device_.cqcs.acquire(number()));
  ASSIGN_OR_RETURN(listing_, device_.events.cqs.add(number(), *this));
  const hw::Cqc cqc = cq_context(caps, {number(), depth_, init.vector, buffer_->placement(),
                                        record_.dma(), init.timestamps, init.ignore_overrun});
  ASSIGN_OR_RETURN(context_, device_.mailbox.install(hw::MailboxOp::CreateCqc,
                                                     hw::MailboxOp::DestroyCqc, number(), cqc));

  init.entries = std::max(init.entries, depth_ - 1 - hidden);
  if (call) {
    call->response.cqn = number();
    if (caps.has(hw::Capability::CqRecordDoorbell))
      call->response.cap_flags = HNSX_CQ_CAP_RECORD_DB;
  }
  return Errno::Ok;
}

Errno Cq::resize(u32 depth, const hnsx_ib_resize_cq& request) {
  RETURN_IF_FAILED(device_.check({{"cqe", depth, device_.caps().max_cqes}}));
  if (ring_ || depth != hw::queue_depth_for(depth)) return Errno::Invalid;

  auto buffer = os::make<RingBuffer>();
  if (!buffer) return Errno::NoMemory;
  RETURN_IF_FAILED(
      buffer->pin(device_.ibdev, device_.pool, shape_for(depth), request.buf_addr, Use::Write));

  const os::MutexGuard guard(device_.resize_lock);
  const Errno status = device_.mailbox.modify({hw::MailboxOp::ModifyCqc, number()},
                                              cq_move(depth, buffer->placement()));
  // The device refuses if the unpolled entries do not fit.
  RETURN_IF_FAILED(status == Errno::Io ? Errno::Invalid : status);
  std::swap(buffer_, buffer);
  depth_ = depth;
  return Errno::Ok;
}

Errno Cq::moderate(u32 count, u32 microseconds) {
  const Caps& caps = device_.caps();
  microseconds = std::min(microseconds, caps.max_cq_period());
  hw::Change<hw::Cqc> change;
  hr_reg_write(change, hw::CQC_CQ_MAX_CNT, count);
  hr_reg_write(change, hw::CQC_CQ_PERIOD, microseconds * caps.cq_period_units());
  return device_.mailbox.modify({hw::MailboxOp::ModifyCqc, number()}, change);
}

MttShape Cq::shape_for(u32 depth) const {
  return {run_of(u64{depth} * device_.caps().cqe_size, device_.caps().ring_hops)};
}

Errno Cq::pin_memory(const UserCall& call) {
  const hnsx_ib_create_cq& request = call.request;
  if (request.cqe_size != device_.caps().cqe_size) return Errno::Invalid;
  RETURN_IF_FAILED(record_.pin(call.user.records(), request.db_addr));
  return buffer_->pin(device_.ibdev, device_.pool, shape_for(depth_), request.buf_addr, Use::Write);
}

Errno Cq::allocate_memory() {
  RETURN_IF_FAILED(record_.allocate(device_.pool));
  RETURN_IF_FAILED(buffer_->allocate(device_.pool, shape_for(depth_)));
  ring_.emplace(buffer_->view(), depth_, device_.caps().cqe_size);
  return Errno::Ok;
}

void Cq::on_event(hnsx_event event) {
  if (event == HNSX_EVENT_CQ_COMPLETION)
    __atomic_store_n(&arm_sequence_, arm_sequence_ + 1, __ATOMIC_RELAXED);
  if (owner_) device_.events.notify(owner_, event);
}

bool Cq::arm(bool solicited_only) {
  const auto ring_arm = [&](u32 consumer_index) {
    const u32 events = __atomic_load_n(&arm_sequence_, __ATOMIC_RELAXED);
    device_.bus.ring(queue::cq_arm_doorbell(number(), consumer_index, depth_,
                                            queue::kFirstArmSequence + events, solicited_only));
  };
  if (!ring_) {
    ring_arm(record_.read_user());
    return false;
  }
  const os::IrqSpinGuard guard(lock_);
  ring_arm(ring_->consumer_index());
  wants_events_ = true;
  return ring_->peek() || next_flush() || (filter_ && filter_->has_completions());
}

}  // namespace hnsx::driver
