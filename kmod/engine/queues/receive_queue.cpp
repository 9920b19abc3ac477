// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/queues/receive_queue.hpp"

#include "engine/common/limits.hpp"

namespace hnsx::engine {

using namespace hw;

namespace {

u32 own_depth(const Qpc& qpc) {
  const bool shared = hr_reg_read(qpc, QPC_SRQ_EN) || hr_reg_read(qpc, QPC_TST) == Service::Xrc;
  if (shared || hr_reg_read(qpc, QPC_RQWS) == kNoReceiveQueue) return 0;
  return 1U << hr_reg_read(qpc, QPC_RQ_SHIFT);
}

}  // namespace

u32 ReceiveQueue::sges_per_wqe(const Qpc& qpc, const SharedReceiveQueue* srq, u32 most) {
  if (is_xrc_target(qpc)) return most;
  if (srq) return srq->sges_per_wqe();
  return own_depth(qpc) == 0 ? 1 : 1U << hr_reg_read(qpc, QPC_RQWS);
}

ReceiveQueue::ReceiveQueue(u32 qpn, const Qpc& qpc, CompletionQueue* cq, SharedReceiveQueue* srq,
                           const os::XArray<SharedReceiveQueue>& all_srqs, std::span<Segment> room)
    : qpn_(qpn),
      depth_(own_depth(qpc)),
      cq_(cq),
      srq_(srq),
      all_srqs_(all_srqs),
      producer_(depth_ != 0 && hr_reg_read(qpc, QPC_RQ_RECORD_EN),
                hr_reg_read(qpc, QPC_RQ_DB_RECORD_ADDR)),
      work_{room, 0, 0, 0} {}

const SharedReceiveQueue* ReceiveQueue::select(u32 srqn) {
  const SharedReceiveQueue* const srq = all_srqs_.load(srqn);
  if (!srq || !srq->xrc_cq() || (claimed_ && srq->serial() != selected_serial_)) return nullptr;
  selected_srqn_ = srqn;
  selected_serial_ = srq->serial();
  return srq;
}

SharedReceiveQueue* ReceiveQueue::selected() const {
  SharedReceiveQueue* const srq = selected_serial_ != 0 ? all_srqs_.load(selected_srqn_) : nullptr;
  return srq && srq->serial() == selected_serial_ ? srq : nullptr;
}

[[gnu::flatten, gnu::noinline]] const ReceiveWork* ReceiveQueue::claim() {
  if (claimed_) return &work_;
  SharedReceiveQueue* const shared = srq_ ? srq_ : selected();
  if (shared) {
    claimed_ = shared->take(work_);
  } else if (has_posted_work()) {
    work_.copy_from(ring_, work_.room.size(), consumer_++ & (depth_ - 1));
    claimed_ = true;
  }
  if (!claimed_) return nullptr;
  HNSX_TRACE(wqe, (cq_ ? cq_ : shared->xrc_cq())->device(), qpn_, "receive", work_.slot, 0,
             work_.capacity);
  return &work_;
}

std::span<u8> ReceiveQueue::claimed_wqe() const {
  const size_t size = work_.room.size() * sizeof(Sge);
  return depth_ != 0 ? ring_.run(work_.slot * size, size) : std::span<u8>();
}

void ReceiveQueue::complete(Cqe cqe, bool solicited, const CqeData* data) {
  hr_reg_enable(cqe, CQE_S_R);
  hr_reg_write(cqe, CQE_WQE_IDX, work_.slot);
  hr_reg_write(cqe, CQE_LCL_QPN, qpn_);
  hr_reg_write(cqe, CQE_PORTN, 1);
  if (cq_)
    cq_->post(cqe, solicited, data);
  else if (SharedReceiveQueue* const shared = selected())
    shared->complete_in_xrc_cq(cqe, solicited, data);
  claimed_ = false;
}

void ReceiveQueue::complete_in_error(CqeStatus status, Reason reason) {
  Cqe cqe{};
  hr_reg_write(cqe, CQE_RECV_OPCODE, RecvOpcode::Send);
  hr_reg_write(cqe, CQE_STATUS, status);
  hr_reg_write(cqe, CQE_REASON, reason);
  complete(cqe, false);
}

Flushed ReceiveQueue::flush(Reason reason, std::optional<u32> producer) {
  const u32 posted = entries_between(consumer_, producer.value_or(producer_.load()), depth_);
  const Flushed flushed{claimed_ + std::min(posted, kFlushSlice), posted > kFlushSlice};
  if (claimed_) complete_in_error(CqeStatus::Flushed, reason);
  for (u32 left = std::min(posted, kFlushSlice); left > 0; left--) {
    work_.slot = consumer_++ & (depth_ - 1);
    complete_in_error(CqeStatus::Flushed, reason);
  }
  producer_.catch_up(consumer_);
  return flushed;
}

void ReceiveQueue::report(Qpc& qpc) const {
  hr_reg_write(qpc, QPC_RQ_PRODUCER_IDX, producer_.load());
  hr_reg_write(qpc, QPC_RQ_CONSUMER_IDX, consumer_);
}

}  // namespace hnsx::engine
