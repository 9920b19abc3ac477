// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/queues/send_queue.hpp"

#include "engine/common/limits.hpp"
#include "hw/ownership.hpp"

namespace hnsx::engine {

using namespace hw;

SendQueue::SendQueue(u32 qpn, const Qpc& qpc, CompletionQueue* cq, WqeLimits limits)
    : qpn_(qpn),
      depth_(cq ? 1U << hr_reg_read(qpc, QPC_SQ_SHIFT) : 0),
      service_(hr_reg_read(qpc, QPC_TST)),
      fails_alone_(hr_reg_read(qpc, QPCEX_SEND_STATES) && !is_reliable(service_)),
      limits_(limits),
      cq_(cq),
      extended_{{}, (1U << hr_reg_read(qpc, QPC_SGE_SHIFT)) & ~1U} {}

SendQueue::~SendQueue() {
  while (SendWork* work = in_flight_.pop()) os::Delete{}(work);
}

void SendQueue::attach(const PagedBuffer& wqes, const PagedBuffer& extended_sges, const Qpc& qpc) {
  wqes_ = wqes;
  extended_.ring = extended_sges;
  signal_all_ = !hr_reg_read(qpc, QPC_SIG_TYPE);
  tagged_ = hr_reg_read(qpc, QPC_DCA_MODE);
}

bool SendQueue::ring_by_owner_bits() {
  const auto is_posted = [this](u32 index) {
    const SendWqe& wqe = wqe_at(index);
    const SendWqe head{{{__atomic_load_n(&wqe.words[0], __ATOMIC_ACQUIRE)}}};
    return hr_reg_read(head, WQE_OWNER) == owner_at(index, depth_) &&
           (!tagged_ || tagged_qpn(head) == qpn_);
  };
  u32 end = fetched_;
  while (end - completed_ < depth_ && is_posted(end)) end++;
  producer_.catch_up(end);
  return has_posted_work();
}

bool SendQueue::has_posted_work() const {
  return entries_between(completed_, producer_.load(), depth_) > fetched_ - completed_;
}

// The copies are charged to nobody, so they may hold no more SGEs and inline data than the rings,
// which the user has pinned. Only WQEs that claim the same part of the extended ring get that far.
bool SendQueue::may_copy_more() const {
  return fetched_ - completed_ < kMaxCopiedWqes &&
         trailer_bytes_ < (depth_ * kRcSgesInWqe + extended_.depth) * sizeof(Sge);
}

SendWork* SendQueue::fetch() {
  if (!has_posted_work() || !may_copy_more()) return nullptr;
  SendWork* work = SendWork::copy_of(wqe_at(fetched_), extended_, service_, limits_).release();
  lacked_memory_ = work == nullptr;
  if (work == nullptr) return nullptr;
  trailer_bytes_ += work->trailer_bytes;
  if (tagged_ && tagged_qpn(work->wqe) != qpn_)
    work->fail(CqeStatus::LocalQpOperation, Reason::BadRequest);
  HNSX_TRACE(wqe, cq_->device(), qpn_, "send", fetched_ & (depth_ - 1),
             static_cast<u32>(work->opcode()), work->length);
  fetched_++;
  in_flight_.push(work);
  return work;
}

void SendQueue::complete_oldest() {
  const SendWork& work = *oldest();
  if (!work.ok() || is_signalled(work))
    cq_->post(completion(work.opcode(), work.status, work.reason, work.length), false);
  drop_oldest();
}

void SendQueue::complete_before(u64 end) {
  constexpr u32 kMostWithInterruptsOff = 32;
  const auto is_done = [&] { return oldest() && oldest()->is_done_before(end); };
  while (is_done() && !is_signalled(*oldest())) drop_oldest();
  if (!is_done()) return;

  CompletionQueue::Batch batch(*cq_);
  for (u32 left = kMostWithInterruptsOff; left > 0 && is_done(); left--) {
    if (const SendWork& work = *oldest(); is_signalled(work))
      batch.post(completion(work.opcode(), CqeStatus::Success, Reason::None, work.length));
    drop_oldest();
  }
}

void SendQueue::drop_oldest() {
  SendWork* const work = in_flight_.pop();
  trailer_bytes_ -= work->trailer_bytes;
  completed_++;
  work->recycle();
}

Flushed SendQueue::flush(Reason reason, std::optional<u32> producer) {
  const u32 before = completed_;
  while (SendWork* work = oldest()) {
    work->fail(CqeStatus::Flushed, reason);
    complete_oldest();
  }
  const u32 posted = entries_between(completed_, producer.value_or(producer_.load()), depth_);
  for (u32 left = std::min(posted, kFlushSlice); left > 0; left--) {
    cq_->post(completion(WqeOpcode::Send, CqeStatus::Flushed, reason, 0), false);
    fetched_ = ++completed_;
  }
  producer_.catch_up(completed_);
  return {completed_ - before, posted > kFlushSlice};
}

// Of the oldest request.
Cqe SendQueue::completion(WqeOpcode opcode, CqeStatus status, Reason reason, u32 length) const {
  Cqe cqe{};
  hr_reg_write(cqe, CQE_SEND_OPCODE, opcode);
  hr_reg_write(cqe, CQE_STATUS, status);
  hr_reg_write(cqe, CQE_WQE_IDX, completed_ & (depth_ - 1));
  hr_reg_write(cqe, CQE_LCL_QPN, qpn_);
  hr_reg_write(cqe, CQE_BYTE_CNT, length);
  if (status != CqeStatus::Success) {
    hr_reg_write(cqe, CQE_REASON, reason);
    hr_reg_write(cqe, CQE_SQ_ERROR, fails_alone_);
  }
  return cqe;
}

void SendQueue::report(Qpc& qpc) const {
  hr_reg_write(qpc, QPC_SQ_PRODUCER_IDX, producer_.load());
  hr_reg_write(qpc, QPC_SQ_CONSUMER_IDX, fetched_);
  hr_reg_write(qpc, QPC_RETRY_MSG_MSN, completed_);
}

}  // namespace hnsx::engine
