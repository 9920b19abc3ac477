// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/transport/endpoint.hpp"

#include "engine/common/limits.hpp"
#include "hw/qp_layout.hpp"

namespace hnsx::engine {

using namespace hw;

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
      atomics(attachments.atomics),
      sq(number, qpc, attachments.send_cq, attachments.traits.wqes),
      rq(number, qpc, attachments.receive_cq, attachments.srq, attachments.all_srqs,
         {receive_room, attachments.receive_sges(qpc)}),
      checks_whole_sges_(attachments.traits.checks_whole_sges),
      events_(std::move(attachments.events)),
      counters_(attachments.counters) {}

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
  if (wanted == QpState::Error || state_ == QpState::Error) return fail();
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

void Endpoint::fail() {
  const bool entering = std::exchange(state_, QpState::Error) != QpState::Error;
  draining_ = false;
  sq.fail_with_qp();
  sq.flush();
  rq.flush();
  if (entering && (rq.srq() || xrc_target)) raise(Event::LastWqeReached);
}

void Endpoint::go_on_flushing() {
  if (state_ == QpState::Error) fail();
  if (state_ == QpState::Sqe) sq.flush();
}

bool Endpoint::report_if_drained() {
  if (sq.oldest() && sq.oldest()->started) return true;
  draining_ = !events_.post_apart(Event::SqDrained);
  return !draining_;
}

// An XRC SRQ may be another process's, which has no other way to get its receive back.
void Endpoint::reset() {
  if (xrc_target) rq.flush();
  state_ = QpState::Reset;
  events_.close();
}

void Endpoint::complete_oldest_send() {
  const bool ok = sq.oldest()->ok();
  sq.complete_oldest();
  if (ok) return;
  if (!sq.fails_alone()) return fail();
  state_ = QpState::Sqe;
  sq.flush();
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
