// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/queues/shared_receive_queue.hpp"

namespace hnsx::engine {

using namespace hw;

SharedReceiveQueue::SharedReceiveQueue(u32 srqn, const Srqc& srqc, CompletionQueue* xrc_cq,
                                       EventSource events)
    : hnsx_rcu_head{},
      srqn_(srqn),
      pd_(hr_reg_read(srqc, SRQC_PD)),
      xrcd_(hr_reg_read(srqc, SRQC_XRCD)),
      xrc_cq_(xrc_cq),
      sges_per_wqe_(1U << hr_reg_read(srqc, SRQC_RQWS)),
      producer_(hr_reg_read(srqc, SRQC_DB_RECORD_EN), hr_reg_read(srqc, SRQC_DB_RECORD_ADDR)),
      events_(std::move(events)),
      limit_(hr_reg_read(srqc, SRQC_LIMIT_WL)) {
  take_rings(srqc);
}

void SharedReceiveQueue::take_rings(const Srqc& srqc) {
  depth_ = 1U << hr_reg_read(srqc, SRQC_SHIFT);
  wqes_ = {hr_reg_read(srqc, SRQC_WQE_BT_BA), hr_reg_read(srqc, SRQC_WQE_HOP_NUM),
           hr_reg_read(srqc, SRQC_WQE_BA_PG_SZ), hr_reg_read(srqc, SRQC_WQE_BUF_PG_SZ)};
  slots_ = {hr_reg_read(srqc, SRQC_IDX_BT_BA), hr_reg_read(srqc, SRQC_IDX_HOP_NUM),
            hr_reg_read(srqc, SRQC_IDX_BA_PG_SZ), hr_reg_read(srqc, SRQC_IDX_BUF_PG_SZ)};
}

void SharedReceiveQueue::move_to(const Srqc& srqc) {
  const os::SpinGuard guard(lock_);
  take_rings(srqc);
}

bool SharedReceiveQueue::take(ReceiveWork& work) {
  const os::SpinGuard guard(lock_);
  const u32 posted = retired_ ? 0 : entries_between(consumer_, producer_.load(), depth_);
  if (posted == 0) return false;
  const u32 slot = snapshot(slots_.at<const u32>((consumer_++ & (depth_ - 1)) * sizeof(u32)));
  work.copy_from(wqes_, sges_per_wqe_, slot & (depth_ - 1));
  if (posted - 1 < limit_) {
    limit_ = 0;
    events_.post(Event::SrqLimitReached);
  }
  return true;
}

void SharedReceiveQueue::complete_in_xrc_cq(Cqe cqe, bool solicited, const CqeData* data) {
  hr_reg_write(cqe, CQE_XRC_SRQN, srqn_);
  const os::SpinGuard guard(lock_);
  if (!retired_) xrc_cq_->post(cqe, solicited, data);
}

void SharedReceiveQueue::retire() {
  const os::SpinGuard guard(lock_);
  retired_ = true;
  events_.close();
  if (xrc_cq_) xrc_cq_->users--;
}

void SharedReceiveQueue::set_limit(u32 limit) {
  const os::SpinGuard guard(lock_);
  limit_ = limit;
}

void SharedReceiveQueue::report(Srqc& srqc) {
  const os::SpinGuard guard(lock_);
  hr_reg_write(srqc, SRQC_LIMIT_WL, limit_);
  hr_reg_write(srqc, SRQC_PRODUCER_IDX, producer_.load());
  hr_reg_write(srqc, SRQC_CONSUMER_IDX, consumer_);
}

}  // namespace hnsx::engine
