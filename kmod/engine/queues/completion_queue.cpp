// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/queues/completion_queue.hpp"

#include "hw/ownership.hpp"
#include "hw/reason_text.hpp"

namespace hnsx::engine {

using namespace hw;

namespace {

PagedBuffer ring_of(const Cqc& cqc) {
  return {hr_reg_read(cqc, CQC_CQE_BA), hr_reg_read(cqc, CQC_CQE_HOP_NUM),
          hr_reg_read(cqc, CQC_CQE_BAR_PG_SZ), hr_reg_read(cqc, CQC_CQE_BUF_PG_SZ)};
}

}  // namespace

CompletionQueue::CompletionQueue(const Cqc& cqc, EventSource completions, EventSource errors,
                                 Counters& counters)
    : hnsx_rcu_head{},
      counters_(counters),
      entry_size_(hr_reg_read(cqc, CQC_CQE_SIZE) == CqeSize::B64 ? 64 : sizeof(Cqe)),
      has_timestamps_(hr_reg_read(cqc, CQC_TIMESTAMPS) && entry_size_ > sizeof(Cqe)),
      ignores_overrun_(hr_reg_read(cqc, CQC_OVER_IGNORE)),
      consumer_(hr_reg_read(cqc, CQC_DB_RECORD_EN), hr_reg_read(cqc, CQC_CQE_DB_RECORD_ADDR)),
      completions_(std::move(completions)),
      errors_(std::move(errors)),
      ring_(ring_of(cqc)),
      depth_(1U << hr_reg_read(cqc, CQC_SHIFT)) {
  hnsx_timer_init(&timer_, os::call<CompletionQueue, &CompletionQueue::period_ended>, this);
}

[[gnu::flatten, gnu::noinline]] void CompletionQueue::post(const Cqe& cqe, bool solicited,
                                                           const CqeData* data) {
  const os::IrqSpinGuard guard(lock_);
  post_locked(cqe, solicited, data);
}

void CompletionQueue::post_locked(const Cqe& cqe, bool solicited, const CqeData* data) {
  lock_.assert_held();
  HNSX_TRACE(cqe, device(), hr_reg_read(cqe, CQE_LCL_QPN),
             hr_reg_read(cqe, CQE_S_R) ? "receive" : "send", hr_reg_read(cqe, CQE_WQE_IDX),
             static_cast<u32>(hr_reg_read(cqe, CQE_STATUS)), hr_reg_read(cqe, CQE_BYTE_CNT),
             name_of(hr_reg_read(cqe, CQE_REASON)));
  if (overflowed()) return;
  if (unpolled_locked() >= depth_) {
    counters_.count(Counter::CqOverruns);
    if (ignores_overrun_) return;
    state_.store(CqState::Overflow, std::memory_order_relaxed);
    errors_.post(Event::CqOverflow);
    return;
  }
  auto& slot = ring_.at<Cqe>((producer_ & (depth_ - 1)) * entry_size_);
  if (has_timestamps_) [[unlikely]] {
    CqeTimes times{};
    hr_reg_write(times, CQE_TICKS, hnsx_now());
    hr_reg_write(times, CQE_WALL_CLOCK, hnsx_wall_clock());
    times_after(slot) = times;
  }
  if (data && entry_size_ > sizeof(Cqe)) [[unlikely]]
    data_after(slot) = *data;
  publish(slot, cqe, CQE_OWNER, producer_, depth_);
  producer_++;

  const bool urgent = solicited || hr_reg_read(cqe, CQE_STATUS) != CqeStatus::Success;
  if (urgent) solicited_ = producer_;
  if (arm_ == CqArm::Next || (arm_ == CqArm::NextSolicited && urgent) || owes_event_)
    announce_locked();
}

void CompletionQueue::arm(CqArm arm) {
  const os::IrqSpinGuard guard(lock_);
  if (overflowed()) return;
  after_event_ = CqArm::None;
  if (arm_ != CqArm::Next) arm_ = arm;
  // A completion that came between the consumer's last poll and now is owed an event at once.
  const u64 newest = arm_ == CqArm::Next ? producer_ : solicited_;
  if (newest > announced_ && producer_ - newest < unpolled_locked()) announce_locked();
}

void CompletionQueue::moderate(u32 count, u32 period) {
  const os::IrqSpinGuard guard(lock_);
  moderation_count_ = period != 0 ? count : 0;
  moderation_period_ = period;
  if (owes_event_) fire_locked();
}

// A full ring must be polled before there can be any more.
[[gnu::noinline]] void CompletionQueue::announce_locked() {
  lock_.assert_held();
  if (moderation_count_ <= 1) return fire_locked();
  const u32 unpolled = unpolled_locked();
  if (std::min<u64>(producer_ - announced_, unpolled) >= moderation_count_ || unpolled >= depth_)
    return fire_locked();
  if (!std::exchange(owes_event_, true)) hnsx_timer_start(&timer_, hnsx_now() + moderation_period_);
}

void CompletionQueue::period_ended() {
  const os::IrqSpinGuard guard(lock_);
  if (owes_event_) fire_locked();
}

void CompletionQueue::fire_locked() {
  lock_.assert_held();
  owes_event_ = false;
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
  {
    const os::IrqSpinGuard guard(lock_);
    state_.store(CqState::Invalid, std::memory_order_relaxed);
    owes_event_ = false;
    completions_.close();
    errors_.close();
  }
  hnsx_timer_cancel(&timer_);
}

}  // namespace hnsx::engine
