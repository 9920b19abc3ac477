// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/transport/endpoint.hpp"

#include "engine/common/limits.hpp"
#include "hw/qp_layout.hpp"

namespace hnsx::engine {

using namespace hw;

namespace {

std::optional<Counter> counter_of(CqeStatus of_send) {
  switch (of_send) {
    case CqeStatus::RemoteAccess:
      return Counter::SendsDenied;
    case CqeStatus::RemoteInvalidRequest:
      return Counter::SendsInvalid;
    case CqeStatus::RnrRetryExceeded:
      return Counter::RnrRetriesExceeded;
    case CqeStatus::RetryExceeded:
      return Counter::RetriesExceeded;
    default:
      return {};
  }
}

}  // namespace

Endpoint::Endpoint(u32 number, const Qpc& qpc, const Attachments& attachments,
                   Segment* receive_room)
    : qpn(number),
      service(hr_reg_read(qpc, QPC_TST)),
      xrc_target(is_xrc_target(qpc)),
      // A target's memory is that of whichever user made the SRQ.
      domain{&attachments.regions, hr_reg_read(qpc, QPC_PD),
             hr_reg_read(qpc, QPC_FRE) && !xrc_target, number},
      receive_domain{domain.regions, attachments.srq ? attachments.srq->pd() : domain.pd,
                     domain.privileged, number},
      sq(number, qpc, attachments.send_cq, attachments.traits.wqes),
      rq(number, qpc, attachments.receive_cq, attachments.srq, attachments.all_srqs,
         {receive_room, attachments.receive_sges(qpc)}),
      checks_whole_sges_(attachments.traits.checks_whole_sges),
      events_(std::move(attachments.events)),
      counters_(&attachments.counters) {}

void Endpoint::configure(const Qpc& qpc, bool names_state) {
  const u32 exact_reads = hr_reg_read(qpc, QPCEX_SR_DEPTH);
  const u32 reads = exact_reads != 0 ? exact_reads : 1U << hr_reg_read(qpc, QPC_SR_MAX);
  settings = {
      .mtu = bytes_of(std::clamp(hr_reg_read(qpc, QPC_MTU), Mtu::B256, Mtu::B4096)),
      .dest_qpn = hr_reg_read(qpc, QPC_DQPN),
      .qkey = hr_reg_read(qpc, QPC_QKEY_XRCD),
      .max_reads = std::min(reads, kMaxReads),
      .timeout = static_cast<u8>(hr_reg_read(qpc, QPC_AT)),
      .retries = static_cast<u8>(hr_reg_read(qpc, QPC_RETRY_NUM_INIT)),
      .rnr_retries = static_cast<u8>(hr_reg_read(qpc, QPC_RNR_NUM_INIT)),
      .rnr_timer = static_cast<u8>(hr_reg_read(qpc, QPC_MIN_RNR_TIME)),
      .remote_read = hr_reg_read(qpc, QPC_RRE),
      .remote_write = hr_reg_read(qpc, QPC_RWE),
      .remote_atomic = hr_reg_read(qpc, QPC_ATE),
      .remote_wide_atomic = hr_reg_read(qpc, QPC_ATE) && hr_reg_read(qpc, QPC_EXT_ATE),
      .remote_flush = hr_reg_read(qpc, QPCEX_FLUSH_EN),
      .rq_inline = hr_reg_read(qpc, QPC_RQIE),
      .cqe_inline = hr_reg_read(qpc, QPC_CQEIE),
  };

  const QpState wanted = hr_reg_read(qpc, QPC_QP_ST);
  if (wanted == QpState::Error || state_ == QpState::Error) return fail(Reason::MovedToError);
  draining_ = wanted == QpState::Sqd && (draining_ || (names_state && state_ != QpState::Sqd));
  if (state_ != QpState::Sqe || (names_state && wanted == QpState::Rts)) state_ = wanted;
  if (can_receive()) attach_buffer(qpc);
}

void Endpoint::attach_buffer(const Qpc& qpc) {
  const u32 sge_shift = hr_reg_read(qpc, QPC_SGE_SHIFT);
  const QpLayout layout{1U << hr_reg_read(qpc, QPC_SQ_SHIFT), sge_shift ? 1U << sge_shift : 0, 0,
                        0};
  const auto ring = [&qpc](u64 root, u32 hops) {
    return PagedBuffer(root, hops, hr_reg_read(qpc, QPC_WQE_SGE_BA_PG_SZ),
                       hr_reg_read(qpc, QPC_WQE_SGE_BUF_PG_SZ));
  };
  const auto wqes = ring(hr_reg_read(qpc, QPC_WQE_SGE_BA), hr_reg_read(qpc, QPC_SQ_HOP_NUM));
  const auto sges = ring(wqes.root_after(layout.sq_bytes()), hr_reg_read(qpc, QPC_SGE_HOP_NUM));
  sq.attach(wqes, sges, qpc);
  rq.attach(ring(sges.root_after(layout.sge_bytes()), hr_reg_read(qpc, QPC_RQ_HOP_NUM)));
}

[[gnu::cold, gnu::noinline]] void Endpoint::fail(Reason reason) {
  const QpState before = std::exchange(state_, QpState::Error);
  // The move that follows a failed send is part of that failure.
  if (before != QpState::Error && (before != QpState::Sqe || reason != Reason::MovedToError))
    record_failure(reason);
  draining_ = false;
  sq.fail_with_qp();
  flush_sends();
  flush_receives();
  if (before != QpState::Error && (rq.srq() || xrc_target)) raise(Event::LastWqeReached);
}

void Endpoint::record_failure(Reason reason) {
  last_error_ = reason;
  trouble.has_failed |= reason != Reason::MovedToError;
}

void Endpoint::complete_receive_in_error(CqeStatus status, Reason reason) {
  count(Counter::ReceiveErrors);
  if (status == CqeStatus::LocalLength) count(Counter::ReceivesTooShort);
  rq.complete_in_error(status, reason);
}

[[gnu::cold, gnu::noinline]] bool Endpoint::flush_sends(std::optional<u32> index) {
  const auto [requests, more] = sq.flush(last_error_, index);
  for (const Counter counter : {Counter::SendErrors, Counter::SendFlushes})
    count(counter, requests);
  return more;
}

bool Endpoint::flush_receives(std::optional<u32> index) {
  const auto [requests, more] = rq.flush(last_error_, index);
  for (const Counter counter : {Counter::ReceiveErrors, Counter::ReceiveFlushes})
    count(counter, requests);
  return more;
}

bool Endpoint::flush_up_to(std::optional<u32> send_index, std::optional<u32> receive_index) {
  const bool more_sends = send_index && flush_sends(send_index);
  return (receive_index && flush_receives(receive_index)) || more_sends;
}

void Endpoint::go_on_flushing() {
  if (state_ == QpState::Error) fail(last_error_);
  if (state_ == QpState::Sqe) flush_sends();
}

bool Endpoint::report_if_drained() {
  if (sq.oldest() && sq.oldest()->started) return true;
  draining_ = !events_.post_apart(Event::SqDrained);
  return !draining_;
}

// An XRC SRQ may be another process's, which has no other way to get its receive back.
void Endpoint::reset() {
  if (state_ != QpState::Error) record_failure(Reason::MovedToError);
  if (xrc_target) flush_receives();
  state_ = QpState::Reset;
  events_.close();
}

[[gnu::noinline]] void Endpoint::complete_oldest_send() {
  const CqeStatus status = sq.oldest()->status;
  const Reason reason = sq.oldest()->reason;
  sq.complete_oldest();
  if (status == CqeStatus::Success) [[likely]]
    return;

  count(Counter::SendErrors);
  if (const std::optional<Counter> counter = counter_of(status)) count(*counter);
  if (!sq.fails_alone()) return fail(reason);
  record_failure(reason);
  state_ = QpState::Sqe;
  flush_sends();
}

Cqe Endpoint::receive_completion(const Header& header, u32 bytes) {
  RecvOpcode opcode = RecvOpcode::Send;
  if (header.operation == Operation::Write)
    opcode = RecvOpcode::WriteWithImm;
  else if (header.suffix == OpcodeSuffix::Immediate)
    opcode = RecvOpcode::SendWithImm;
  else if (header.suffix == OpcodeSuffix::Invalidate)
    opcode = RecvOpcode::SendWithInv;

  Cqe cqe{};
  hr_reg_write(cqe, CQE_RECV_OPCODE, opcode);
  hr_reg_write(cqe, CQE_RKEY_IMMTDATA, header.immediate_or_key);
  hr_reg_write(cqe, CQE_BYTE_CNT, bytes);
  return cqe;
}

}  // namespace hnsx::engine
