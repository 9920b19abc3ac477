// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/queues/event_queue.hpp"

#include "engine/limits.hpp"
#include "hw/ownership.hpp"
#include "os/memory.hpp"

namespace hnsx::engine {

using namespace hw;

bool EventQueue::open(const Eqc& eqc, u32 entry_size) {
  if (hr_reg_read(eqc, EQC_EQ_ST) != EqState::Valid || hr_reg_read(eqc, EQC_SHIFT) > kLogEqDepth ||
      (hr_reg_read(eqc, EQC_EQE_SIZE) == EqeSize::B64) != (entry_size == kWideEqeSize))
    return false;
  const os::IrqSpinGuard guard(lock_);
  if (depth_ != 0) return false;
  ring_ = {hr_reg_read(eqc, EQC_EQE_BA), hr_reg_read(eqc, EQC_EQE_HOP_NUM),
           hr_reg_read(eqc, EQC_EQE_BA_PG_SZ), hr_reg_read(eqc, EQC_EQE_BUF_PG_SZ)};
  depth_ = 1U << hr_reg_read(eqc, EQC_SHIFT);
  entry_size_ = entry_size;
  return true;
}

bool EventQueue::close() {
  const os::IrqSpinGuard guard(lock_);
  while (Deferred* deferred = backlog_.pop()) os::Delete{}(deferred);
  producer_ = consumer_ = 0;
  return std::exchange(depth_, 0) != 0;
}

void EventQueue::enable(bool enabled) {
  const os::IrqSpinGuard guard(lock_);
  enabled_ = enabled;
  if (enabled && producer_ != consumer_) tasklet_.schedule();
}

void EventQueue::connect(Interrupt interrupt) {
  const os::IrqSpinGuard guard(lock_);
  interrupt_ = interrupt;
}

void EventQueue::disconnect() {
  connect({});
  tasklet_.wait();
}

void EventQueue::post_completion(u32 cqn) {
  Ceqe ceqe{};
  hr_reg_write(ceqe, CEQE_CQN, cqn);
  Entry entry{};
  entry.words[0] = ceqe.words[0];
  post(entry);
}

void EventQueue::post_event(Event event, u32 queue) {
  Entry entry{};
  hr_reg_write(entry, AEQE_EVENT_TYPE, event);
  hr_reg_write(entry, AEQE_EVENT_QUEUE_NUM, queue);
  post(entry);
}

void EventQueue::post_mailbox_done(u32 token, u32 status) {
  Entry entry{};
  hr_reg_write(entry, AEQE_EVENT_TYPE, Event::MailboxDone);
  hr_reg_write(entry, AEQE_CMD_TOKEN, token);
  hr_reg_write(entry, AEQE_CMD_STATUS, status);
  post(entry);
}

void EventQueue::post(const Entry& entry) {
  const os::IrqSpinGuard guard(lock_);
  if (depth_ == 0) return;
  if (!backlog_.empty() || !write_locked(entry)) {
    if (auto deferred = os::make_atomic<Deferred>(Deferred{entry, nullptr}))
      backlog_.push(deferred.release());
  }
  tasklet_.schedule();
}

bool EventQueue::write_locked(const Entry& entry) {
  if (producer_ - consumer_ == depth_) return false;
  const u64 offset = u64{producer_ & (depth_ - 1)} * entry_size_;
  if (entry_size_ < sizeof(Entry))
    publish(ring_.at<Ceqe>(offset), Ceqe{{{entry.words[0]}}}, CEQE_OWNER, producer_, depth_);
  else
    publish(ring_.at<Entry>(offset), entry, AEQE_OWNER, producer_, depth_);
  producer_++;
  return true;
}

void EventQueue::consumed_up_to(u32 index) {
  const os::IrqSpinGuard guard(lock_);
  if (depth_ == 0) return;
  consumer_ += (index - consumer_) & (2 * depth_ - 1);
  while (!backlog_.empty() && write_locked(backlog_.front()->entry)) os::Delete{}(backlog_.pop());
  if (producer_ != consumer_) tasklet_.schedule();
}

void EventQueue::raise() {
  Interrupt interrupt{};
  {
    const os::IrqSpinGuard guard(lock_);
    if (enabled_ && producer_ != consumer_) interrupt = interrupt_;
  }
  if (interrupt.handler) interrupt.handler(interrupt.arg);
}

}  // namespace hnsx::engine
