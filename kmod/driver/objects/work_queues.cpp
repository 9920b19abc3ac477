// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "driver/objects/work_queues.hpp"

#include "driver/contexts/path.hpp"
#include "driver/objects/mr.hpp"
#include "queue/doorbell.hpp"

namespace hnsx::driver {
namespace {

using hw::QpState;
using hw::WqeOpcode;
using queue::Posted;

constexpr std::optional<WqeOpcode> opcode_of(const hnsx_send_request& request) {
  // clang-format off
  switch (request.opcode) {
    case HNSX_WR_SEND:                 return WqeOpcode::Send;
    case HNSX_WR_SEND_WITH_IMM:        return WqeOpcode::SendWithImm;
    case HNSX_WR_SEND_WITH_INV:        return WqeOpcode::SendWithInv;
    case HNSX_WR_RDMA_WRITE:           return WqeOpcode::Write;
    case HNSX_WR_RDMA_WRITE_WITH_IMM:  return WqeOpcode::WriteWithImm;
    case HNSX_WR_RDMA_READ:            return WqeOpcode::Read;
    case HNSX_WR_ATOMIC_CMP_AND_SWP:   return WqeOpcode::CompareSwap;
    case HNSX_WR_ATOMIC_FETCH_AND_ADD: return WqeOpcode::FetchAdd;
    case HNSX_WR_REG_MR:
    case HNSX_WR_REG_MR_INTEGRITY:     return WqeOpcode::FastRegister;
    case HNSX_WR_LOCAL_INV:            return WqeOpcode::LocalInvalidate;
    default:                           return std::nullopt;
  }
  // clang-format on
}

}  // namespace

WorkQueues::WorkQueues(Bus& bus, const Caps& caps, const QpDescription& qp,
                       const hnsx_qp_sizes& sizes, queue::ScatteredBuffer buffer, u32* rq_record,
                       os::Array<u64> wr_ids)
    : bus_(bus),
      caps_(caps),
      qp_(qp),
      max_inline_(sizes.max_inline_data),
      rq_record_(rq_record),
      wr_ids_(std::move(wr_ids)),
      sq_(buffer, qp.layout, {qp.service, sizes.max_send_sge, max_inline_}, wr_ids_.get()),
      rq_(buffer, qp.layout, caps.hip08, wr_ids_.get() + qp.layout.sq_depth) {}

ProducerIndices WorkQueues::follow(const hnsx_qp_attr& attr) {
  const os::IrqSpinGuard send_guard(sq_lock_);
  const os::SpinGuard receive_guard(rq_lock_);
  state_ = static_cast<QpState>(attr.state);
  if (state_ == QpState::Reset) service_level_.reset();
  if (attr.mask & HNSX_QP_QKEY) qkey_ = attr.qkey;
  if (attr.mask & HNSX_QP_AV) service_level_ = attr.path.service_level;
  if (attr.mask & HNSX_QP_PATH_MTU)
    sq_.set_max_inline(std::min(max_inline_, hw::bytes_of(static_cast<hw::Mtu>(attr.path_mtu))));
  return {sq_.producer_index(), rq_.producer_index()};
}

// No lock: in RESET, posters stop at the state and pollers find nothing.
void WorkQueues::reset() {
  sq_.reset();
  rq_.reset();
  if (rq_record_) queue::record_produced(*rq_record_, 0);
}

PostOutcome WorkQueues::post_send(Requests<hnsx_send_request> requests) {
  const os::IrqSpinGuard guard(sq_lock_);
  const bool flush = state_ == QpState::Error;
  const auto post = [&](const hnsx_send_request& request) {
    HNSX_TRACE(post_send, bus_.name(), qp_.qpn, request.wr_id, request.opcode, request.sge_count);
    // It will never run, so what it asks for does not matter: draining posts a WRITE to any QP.
    if (flush) return sq_.post_as_is(queue::begin_wqe(WqeOpcode::Send, 0), request.wr_id);
    if (state_ != QpState::Rts) return Posted::Invalid;
    return qp_.service == hw::Service::Ud ? post_datagram(request) : post_connected(request);
  };
  const auto ring = [&, first = sq_.head()] {
    if (flush) return;
    if (sq_.head() - first == 1 && caps_.has(hw::Capability::DirectWqe))
      bus_.write_dwqe(qp_.qpn, sq_.newest_as_direct(*service_level_));
    else
      bus_.ring_send(qp_.qpn, queue::sq_doorbell(qp_.qpn, sq_.producer_index(), *service_level_));
  };
  return {post_each(requests, post, ring), flush};
}

Posted WorkQueues::post_connected(const hnsx_send_request& request) {
  const std::optional<WqeOpcode> opcode = opcode_of(request);
  if (!opcode) return Posted::Invalid;
  hw::SendWqe wqe = queue::begin_wqe(*opcode, request.flags);

  switch (*opcode) {
    case WqeOpcode::SendWithInv:
      hr_reg_write(wqe, hw::WQE_INV_KEY, request.invalidate_key);
      return post_payload(wqe, request);
    case WqeOpcode::SendWithImm:
      queue::set_immediate(wqe, request.immediate);
      [[fallthrough]];
    case WqeOpcode::Send:
      return post_payload(wqe, request);
    case WqeOpcode::WriteWithImm:
      queue::set_immediate(wqe, request.immediate);
      [[fallthrough]];
    case WqeOpcode::Write:
      queue::set_remote(wqe, request.address, request.key);
      return post_payload(wqe, request);
    case WqeOpcode::Read:
      queue::set_remote(wqe, request.address, request.key);
      return sq_.post(wqe, request.wr_id, segments_of(request));
    case WqeOpcode::CompareSwap:
    case WqeOpcode::FetchAdd:
      if (!caps_.has(hw::Capability::Atomic)) break;
      queue::set_remote(wqe, request.address, request.key);
      if (*opcode == WqeOpcode::CompareSwap)
        queue::set_compare_swap(wqe, request.compare_add, request.swap);
      else
        queue::set_fetch_add(wqe, request.compare_add);
      return sq_.post_atomic(wqe, request.wr_id, segments_of(request));
    case WqeOpcode::FastRegister:
      if (request.opcode == HNSX_WR_REG_MR_INTEGRITY && !qp_.integrity) break;
      if (!static_cast<const Mr*>(request.mr)->describe_registration(wqe, request)) break;
      return sq_.post_as_is(wqe, request.wr_id);
    case WqeOpcode::LocalInvalidate:
      if (!caps_.has(hw::Extension::LocalInvalidate)) break;
      hr_reg_write(wqe, hw::WQE_INV_KEY, request.invalidate_key);
      return sq_.post_as_is(wqe, request.wr_id);
    case WqeOpcode::BindWindow:
    case WqeOpcode::AtomicWrite:
    case WqeOpcode::Flush:
      break;
  }
  return Posted::Invalid;
}

Posted WorkQueues::post_datagram(const hnsx_send_request& request) {
  const std::optional<WqeOpcode> opcode = opcode_of(request);
  if (opcode != WqeOpcode::Send && opcode != WqeOpcode::SendWithImm) return Posted::Invalid;
  hw::SendWqe wqe = queue::begin_wqe(*opcode, request.flags);
  if (opcode == WqeOpcode::SendWithImm) queue::set_immediate(wqe, request.immediate);
  hr_reg_write(wqe, hw::UD_WQE_PD, qp_.pdn);
  // Silicon has a doorbell queue for each level, and a QP that moved between them would be
  // reordered.
  queue::AddressVector address = address_vector_of(*request.path, qp_.qpn, request.remote_qpn);
  service_level_ = address.service_level = service_level_.value_or(address.service_level);
  queue::set_destination(wqe, address, request.remote_qpn,
                         queue::effective_qkey(request.remote_qkey, qkey_));
  if (caps_.hip08) {
    hr_reg_write(wqe, hw::UD_WQE_VLAN, request.path->vlan);
    hr_reg_write(wqe, hw::UD_WQE_VLAN_EN, request.path->vlan != HNSX_NO_VLAN);
  }
  return post_payload(wqe, request);
}

Posted WorkQueues::post_payload(hw::SendWqe& wqe, const hnsx_send_request& request) {
  if (request.flags & queue::kSendInline)
    return sq_.post_inline(wqe, request.wr_id, segments_of(request));
  return sq_.post(wqe, request.wr_id, segments_of(request));
}

PostOutcome WorkQueues::post_recv(Requests<hnsx_recv_request> requests) {
  const os::IrqSpinGuard guard(rq_lock_);
  const bool flush = state_ == QpState::Error;
  const auto post = [&](const hnsx_recv_request& request) {
    HNSX_TRACE(post_recv, bus_.name(), qp_.qpn, request.wr_id, 0, request.sge_count);
    if (state_ == QpState::Reset || qp_.layout.rq_depth == 0) return Posted::Invalid;
    return rq_.post(request.wr_id, segments_of(request));
  };
  const auto ring = [&] {
    if (flush) return;
    if (rq_record_)
      queue::record_produced(*rq_record_, rq_.producer_index());
    else
      bus_.ring(queue::rq_doorbell(qp_.qpn, rq_.producer_index()));
  };
  return {post_each(requests, post, ring), flush};
}

}  // namespace hnsx::driver
