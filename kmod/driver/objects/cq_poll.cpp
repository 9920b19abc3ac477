// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Polling a kernel CQ. It also gives the completions that the driver makes up, such as flushes.
#include "driver/objects/cq.hpp"
#include "driver/objects/qp.hpp"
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
  wc.gid_index = hr_reg_read(cqe, hw::CQE_GID_IDX);
  if (hr_reg_read(cqe, hw::CQE_GID_VLD)) wc.flags |= HNSX_WC_GID;
}

hnsx_wc completion_of(const hw::Cqe& cqe, const Qp& qp, u64 wr_id, bool has_reason) {
  hnsx_wc wc{.wr_id = wr_id,
             .qp_owner = qp.owner(),
             .byte_len = hr_reg_read(cqe, hw::CQE_BYTE_CNT),
             .status = static_cast<u8>(queue::wc_status(cqe)),
             .opcode = static_cast<u8>(queue::wc_opcode(cqe))};
  if (queue::wc_status(cqe) != queue::WcStatus::Success)
    wc.vendor_error = queue::vendor_error(cqe, has_reason);
  HNSX_TRACE(poll, qp.device().bus.name(), qp.number(), wr_id, wc.status, wc.vendor_error,
             wc.byte_len);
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

u32 Cq::poll(std::span<hnsx_wc> completions) {
  const os::IrqSpinGuard guard(lock_);
  const u32 tail = ring_->consumer_index();
  u32 count = 0;
  const auto take_from_filter = [&](size_t limit) {
    for (std::optional<hnsx_wc> wc; filter_ && count < limit && (wc = filter_->take_completion());)
      completions[count++] = *wc;
  };
  // Thousands of retries can keep the filter supplied for ever, so the ring gets half of the batch.
  take_from_filter((completions.size() + 1) / 2);
  for (const hw::Cqe* cqe; count < completions.size() && (cqe = ring_->peek()); ring_->pop()) {
    const u32 qpn = hr_reg_read(*cqe, hw::CQE_LCL_QPN);
    Qp* const qp = device_.events.qps.find(qpn);
    if (!qp || !qp->completes_in(*this, *cqe)) {
      hnsx_log_error(device_.bus.log(), "CQ %#x holds a completion of the foreign QP %#x", number(),
                     qpn);
      continue;
    }
    if (const auto wr_id = qp->retire(*cqe))
      completions[count++] =
          completion_of(*cqe, *qp, *wr_id, device_.caps().has(hw::Extension::Reasons));
    if (queue::shows_qp_error(*cqe)) qp->on_error();
  }
  if (ring_->consumer_index() != tail) publish_tail();
  take_from_filter(completions.size());

  for (std::optional<hw::Cqe> cqe; count < completions.size() && (cqe = next_flush());) {
    Qp& qp = *device_.events.qps.find(hr_reg_read(*cqe, hw::CQE_LCL_QPN));
    if (const auto wr_id = qp.retire(*cqe))
      completions[count++] = completion_of(*cqe, qp, *wr_id, true);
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

void Cq::set_filter(QpFilter* filter) {
  const os::IrqSpinGuard guard(lock_);
  filter_ = filter;
}

void Cq::publish_tail() {
  queue::record_consumed(record_.word(), ring_->consumer_index());
  if (!device_.caps().has(hw::Capability::CqRecordDoorbell))
    device_.bus.ring(queue::cq_consume_doorbell(number(), ring_->consumer_index(), depth_));
}

}  // namespace hnsx::driver
