// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/queues/event_queue.hpp"

#include "engine/common/limits.hpp"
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
  while (!backlog_.empty()) pop_backlog_locked();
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

void EventQueue::post_mailbox_done(u32 token, u32 status) {
  const os::IrqSpinGuard guard(lock_);
  mailbox_.number = token;
  mailbox_status_ = status;
  post_locked(mailbox_, Event::MailboxDone);
}

bool EventQueue::owes_mailbox_done() {
  const os::IrqSpinGuard guard(lock_);
  return mailbox_.count != 0;
}

void EventQueue::post(Pending& source, Event kind) {
  const os::IrqSpinGuard guard(lock_);
  post_locked(source, kind);
}

void EventQueue::post_locked(Pending& source, Event kind) {
  lock_.assert_held();
  if (depth_ == 0) return;
  source.kinds[std::min<size_t>(source.count, source.kinds.size() - 1)] = kind;
  if (source.count++ == 0) backlog_.push(&source);
  write_backlog_locked();
  tasklet_.schedule();
}

bool EventQueue::post_apart(Pending* orphan, Event kind) {
  if (orphan == nullptr) return false;
  post(*orphan, kind);
  disown(*orphan);
  return true;
}

void EventQueue::disown(Pending& source) {
  const os::IrqSpinGuard guard(lock_);
  source.orphaned = true;
  if (source.count == 0) os::Delete{}(&source);
}

void EventQueue::write_backlog_locked() {
  lock_.assert_held();
  while (Pending* const source = backlog_.front()) {
    if (!write_locked(*source)) return;
    source->kinds = {source->kinds[1], source->kinds[2], source->kinds[2]};
    if (--source->count == 0) pop_backlog_locked();
  }
}

void EventQueue::pop_backlog_locked() {
  lock_.assert_held();
  Pending* const source = backlog_.pop();
  source->count = 0;
  if (source->orphaned) os::Delete{}(source);
}

EventQueue::Entry EventQueue::oldest_entry_locked(const Pending& source) const {
  lock_.assert_held();
  const Event kind = source.kinds.front();
  Entry entry{};
  if (kind == kCompletion) {
    Ceqe ceqe{};
    hr_reg_write(ceqe, CEQE_CQN, source.number);
    entry.words[0] = ceqe.words[0];
    return entry;
  }

  hr_reg_write(entry, AEQE_EVENT_TYPE, kind);
  if (kind == Event::MailboxDone) {
    hr_reg_write(entry, AEQE_CMD_TOKEN, source.number);
    hr_reg_write(entry, AEQE_CMD_STATUS, mailbox_status_);
  } else {
    hr_reg_write(entry, AEQE_EVENT_QUEUE_NUM, source.number);
  }
  if (kind == Event::PageFault) {
    hr_reg_write(entry, AEQE_CMD_TOKEN, static_cast<const PendingFault&>(source).token);
    hr_reg_write(entry, AEQE_FAULT_WRITES, static_cast<const PendingFault&>(source).writes);
  }
  return entry;
}

bool EventQueue::write_locked(const Pending& source) {
  lock_.assert_held();
  if (producer_ - consumer_ == depth_) return false;
  const u64 offset = u64{producer_ & (depth_ - 1)} * entry_size_;
  const Entry entry = oldest_entry_locked(source);
  if (source.kinds.front() == Event::PageFault && entry_size_ == kWideEqeSize)
    ring_.at<PageFault>(offset + sizeof(Entry)) = static_cast<const PendingFault&>(source).fault;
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
  const u32 written = producer_;
  write_backlog_locked();
  if (producer_ != written) tasklet_.schedule();
}

void EventQueue::raise() {
  Interrupt interrupt{};
  {
    const os::IrqSpinGuard guard(lock_);
    if (enabled_ && producer_ != consumer_) interrupt = interrupt_;
  }
  if (interrupt.handler) interrupt.handler(interrupt.arg);
}

bool EventSource::post_apart(Event event) {
  const EventQueue::Pending alone{pending_->queue, pending_->number};
  return alone.queue->post_apart(os::make_atomic<EventQueue::Pending>(alone).release(), event);
}

bool EventSource::post_page_fault(const PageFault& fault, bool writes, u16 token) {
  const EventQueue::PendingFault alone{{pending_->queue, pending_->number}, fault, token, writes};
  return alone.queue->post_apart(os::make_atomic<EventQueue::PendingFault>(alone).release(),
                                 Event::PageFault);
}

}  // namespace hnsx::engine
