// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "driver/cq.hpp"

#include "driver/contexts.hpp"
#include "driver/qp.hpp"
#include "queue/completion.hpp"
#include "queue/doorbell.hpp"

namespace hnsx::driver {
namespace {

void describe_datagram(hnsx_wc& wc, const hw::Cqe& cqe) {
  static_assert(HNSX_NETWORK_IPV4 == static_cast<int>(hw::NetworkType::Ipv4) &&
                HNSX_NETWORK_IPV6 == static_cast<int>(hw::NetworkType::Ipv6));
  wc.source_qpn = hr_reg_read(cqe, hw::CQE_RMT_QPN);
  wc.service_level = hr_reg_read(cqe, hw::CQE_SL);
  wc.network = static_cast<u8>(hr_reg_read(cqe, hw::CQE_PORT_TYPE));
  wc.vlan = hr_reg_read(cqe, hw::CQE_VID);
  if (hr_reg_read(cqe, hw::CQE_GRH)) wc.flags |= HNSX_WC_GRH;
  if (hr_reg_read(cqe, hw::CQE_VID_VLD)) wc.flags |= HNSX_WC_VLAN;
}

hnsx_wc completion_of(const hw::Cqe& cqe, const Qp& qp, u64 wr_id) {
  hnsx_wc wc{.wr_id = wr_id,
             .qp_owner = qp.owner(),
             .byte_len = hr_reg_read(cqe, hw::CQE_BYTE_CNT),
             .status = static_cast<u8>(queue::wc_status(cqe)),
             .opcode = static_cast<u8>(queue::wc_opcode(cqe)),
             .vendor_error = static_cast<u8>(hr_reg_read(cqe, hw::CQE_SUB_STATUS))};
  if (queue::wc_opcode(cqe) == queue::WcOpcode::FastRegister) wc.flags = HNSX_WC_REGISTRATION;
  if (!queue::is_receive(cqe) || queue::wc_status(cqe) != queue::WcStatus::Success) return wc;

  if (queue::has_immediate(cqe)) {
    wc.flags |= HNSX_WC_IMMEDIATE;
    wc.immediate_or_key = queue::big_endian_immediate(cqe);
  } else if (queue::has_invalidated_key(cqe)) {
    wc.flags |= HNSX_WC_INVALIDATED;
    wc.immediate_or_key = hr_reg_read(cqe, hw::CQE_RKEY_IMMTDATA);
  }
  if (qp.service() == hw::Service::Ud) describe_datagram(wc, cqe);
  return wc;
}

}  // namespace

Errno Cq::create(hnsx_cq_init& init, const UserCall* call) {
  const Caps& caps = device_.caps();
  if (init.entries == 0) return Errno::Invalid;
  RETURN_IF_FAILED(device_.check(
      {{"cqe", init.entries, caps.max_cqes}, {"comp_vector", init.vector, caps.ceqs - 1}}));
  // Until there is a QP1, a kernel CQ may become its, and then holds completions of the gate's too.
  const u32 hidden = call || !owner_ || device_.has_mad_gate() ? 0 : MadGate::kSlots;
  depth_ = hw::queue_depth_for(std::min(init.entries + hidden, caps.max_cqes));

  if (!buffer_) return Errno::NoMemory;
  RETURN_IF_FAILED(call ? pin_memory(*call) : allocate_memory());
  const bool any_bank = caps.hip08 || caps.has(hw::Extension::AnyBank);
  const Banks own_bank{call ? call->user.cq_bank() : CqBanks::kKernel};
  ASSIGN_OR_RETURN(number_, device_.cqns.lease(any_bank ? Banks{0, kCqBanks} : own_bank));
  ASSIGN_OR_RETURN(entry_, device_.cqcs.acquire(number()));
  ASSIGN_OR_RETURN(listing_, device_.events.cqs.add(number(), *this));
  const hw::Cqc cqc =
      cq_context(caps, {number(), depth_, init.vector, buffer_->placement(), record_.dma()});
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

MttShape Cq::shape_for(u32 depth) const {
  return {run_of(u64{depth} * device_.caps().cqe_size, device_.caps().ring_hops)};
}

Errno Cq::pin_memory(const UserCall& call) {
  const hnsx_ib_create_cq& request = call.request;
  if (request.reserved != 0 || request.cqe_size != device_.caps().cqe_size) return Errno::Invalid;
  RETURN_IF_FAILED(record_.pin(call.user.records(), request.db_addr));
  return buffer_->pin(device_.ibdev, device_.pool, shape_for(depth_), request.buf_addr, Use::Write);
}

Errno Cq::allocate_memory() {
  RETURN_IF_FAILED(record_.allocate(device_.pool));
  RETURN_IF_FAILED(buffer_->allocate(device_.bus, device_.pool, shape_for(depth_)));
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
  return ring_->peek() || next_flush() || (early_.gate && early_.gate->has_early_completions());
}

u32 Cq::poll(std::span<hnsx_wc> completions) {
  const os::IrqSpinGuard guard(lock_);
  const u32 tail = ring_->consumer_index();
  u32 count = 0;
  while (early_.gate && count < completions.size()) {
    const std::optional wr_id = early_.gate->take_early_completion();
    if (!wr_id) break;
    completions[count++] = {.wr_id = *wr_id,
                            .qp_owner = early_.qp_owner,
                            .status = static_cast<u8>(queue::WcStatus::Success),
                            .opcode = static_cast<u8>(queue::WcOpcode::Send)};
  }
  for (const hw::Cqe* cqe; count < completions.size() && (cqe = ring_->peek()); ring_->pop()) {
    const u32 qpn = hr_reg_read(*cqe, hw::CQE_LCL_QPN);
    Qp* const qp = device_.events.qps.find(qpn);
    if (!qp || !qp->completes_in(*this, *cqe)) {
      hnsx_log_error(device_.bus.log(), "CQ %#x holds a completion of the foreign QP %#x", number(),
                     qpn);
      continue;
    }
    if (const auto wr_id = qp->retire(*cqe))
      completions[count++] = completion_of(*cqe, *qp, *wr_id);
    if (queue::shows_qp_error(*cqe)) qp->on_error();
  }
  if (ring_->consumer_index() != tail) publish_tail();

  for (std::optional<hw::Cqe> cqe; count < completions.size() && (cqe = next_flush());) {
    Qp& qp = *device_.events.qps.find(hr_reg_read(*cqe, hw::CQE_LCL_QPN));
    if (const auto wr_id = qp.retire(*cqe)) completions[count++] = completion_of(*cqe, qp, *wr_id);
  }
  return count;
}

std::optional<hw::Cqe> Cq::next_flush() const {
  for (const Orphan* orphan = orphans_.front(); orphan; orphan = orphans_.after(*orphan))
    if (const std::optional cqe = orphan->qp.next_flush(orphan->receive)) return cqe;
  return std::nullopt;
}

void Cq::adopt(Orphan& orphan) {
  {
    const os::IrqSpinGuard guard(lock_);
    if (!std::exchange(orphan.adopted, true)) orphans_.push_back(orphan);
    if (!wants_events_) return;
  }
  announce_completion();
}

void Cq::forget(Qp& qp) {
  const os::IrqSpinGuard guard(lock_);
  const u32 removed = ring_->remove_if([&](const hw::Cqe& cqe) {
    if (hr_reg_read(cqe, hw::CQE_LCL_QPN) != qp.number()) return false;
    qp.discard(cqe);
    return true;
  });
  if (removed > 0) publish_tail();
  for (Orphan *orphan = orphans_.front(), *next; orphan; orphan = next) {
    next = orphans_.after(*orphan);
    if (&orphan->qp != &qp) continue;
    orphans_.remove(*orphan);
    orphan->adopted = false;
  }
}

void Cq::set_early_source(EarlySource source) {
  const os::IrqSpinGuard guard(lock_);
  early_ = source;
}

void Cq::publish_tail() {
  queue::record_consumed(record_.word(), ring_->consumer_index());
  if (!device_.caps().has(hw::Capability::CqRecordDoorbell))
    device_.bus.ring(queue::cq_consume_doorbell(number(), ring_->consumer_index(), depth_));
}

}  // namespace hnsx::driver
