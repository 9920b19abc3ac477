// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/queues/completion_queue.hpp"

#include "hw/ownership.hpp"

namespace hnsx::engine {

using namespace hw;

namespace {

PagedBuffer ring_of(const Cqc& cqc) {
  return {hr_reg_read(cqc, CQC_CQE_BA), hr_reg_read(cqc, CQC_CQE_HOP_NUM),
          hr_reg_read(cqc, CQC_CQE_BAR_PG_SZ), hr_reg_read(cqc, CQC_CQE_BUF_PG_SZ)};
}

}  // namespace

CompletionQueue::CompletionQueue(const Cqc& cqc, EventSource completions, EventSource errors)
    : hnsx_rcu_head{},
      entry_size_(hr_reg_read(cqc, CQC_CQE_SIZE) == CqeSize::B64 ? 64 : sizeof(Cqe)),
      consumer_(hr_reg_read(cqc, CQC_DB_RECORD_EN), hr_reg_read(cqc, CQC_CQE_DB_RECORD_ADDR)),
      completions_(std::move(completions)),
      errors_(std::move(errors)),
      ring_(ring_of(cqc)),
      depth_(1U << hr_reg_read(cqc, CQC_SHIFT)) {}

void CompletionQueue::post(const Cqe& cqe, bool solicited) {
  const os::IrqSpinGuard guard(lock_);
  if (overflowed()) return;
  if (unpolled_locked() >= depth_) {
    state_.store(CqState::Overflow, std::memory_order_relaxed);
    errors_.post(Event::CqOverflow);
    return;
  }
  auto& slot = ring_.at<Cqe>((producer_ & (depth_ - 1)) * entry_size_);
  publish(slot, cqe, CQE_OWNER, producer_, depth_);
  producer_++;

  const bool urgent = solicited || hr_reg_read(cqe, CQE_STATUS) != CqeStatus::Success;
  if (urgent) solicited_ = producer_;
  if (arm_ == CqArm::Next || (arm_ == CqArm::NextSolicited && urgent)) fire_locked();
}

void CompletionQueue::arm(CqArm arm) {
  const os::IrqSpinGuard guard(lock_);
  if (overflowed()) return;
  after_event_ = CqArm::None;
  if (arm_ != CqArm::Next) arm_ = arm;
  // A completion that came between the consumer's last poll and now is owed an event at once.
  const u64 newest = arm_ == CqArm::Next ? producer_ : solicited_;
  if (newest > announced_ && producer_ - newest < unpolled_locked()) fire_locked();
}

void CompletionQueue::fire_locked() {
  lock_.assert_held();
  arm_ = after_event_;
  announced_ = producer_;
  completions_.post_completion();
}

bool CompletionQueue::move_to(const Cqc& cqc) {
  const u32 depth = 1U << hr_reg_read(cqc, CQC_SHIFT);
  const os::IrqSpinGuard guard(lock_);
  if (unpolled_locked() > depth) return false;
  ring_ = ring_of(cqc);
  depth_ = depth;
  return true;
}

void CompletionQueue::report(Cqc& cqc) {
  const os::IrqSpinGuard guard(lock_);
  hr_reg_write(cqc, CQC_CQ_ST, state_.load(std::memory_order_relaxed));
  hr_reg_write(cqc, CQC_ARM_ST, arm_);
  hr_reg_write(cqc, CQC_CQ_PRODUCER_IDX, producer_);
  hr_reg_write(cqc, CQC_CQ_CONSUMER_IDX, consumer_.load());
}

void CompletionQueue::retire() {
  const os::IrqSpinGuard guard(lock_);
  state_.store(CqState::Invalid, std::memory_order_relaxed);
  completions_.close();
  errors_.close();
}

}  // namespace hnsx::engine
