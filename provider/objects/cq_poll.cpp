// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Polling a CQ.
#include "objects/cq.hpp"
#include "objects/qp.hpp"
#include "queues/work_completion.hpp"

namespace hnsx::provider {

// Gives 0, or ENOENT. EIO says that the oldest CQE is of no queue that we know, and leaves it.
[[gnu::always_inline]] inline int Cq::take_locked(ibv_wc& wc, hw::CqeTimes* times) {
  poller_lock().assert_held();
  const hw::Cqe* oldest = ring_.peek();
  if (!oldest) return context_.has_lost_device() ? take_flush_locked(wc) : ENOENT;

  hw::Cqe entry = *oldest;
  if (times) *times = ring_.peek_times();
  Qp* qp = qp_of(entry);
  if (!qp) [[unlikely]]
    return take_xrc_locked(entry, wc);

  if (qp->takes_inline()) [[unlikely]]
    entry = with_data_placed_locked(entry, *qp);
  describe(entry, qp->retire(entry), context_.has(HNSX_FEATURE_REASONS), wc);
  ring_.pop();
  if (queue::shows_qp_error(entry)) [[unlikely]] {
    publish_consumed_locked();  // the flush needs the room
    if (!context_.has(HNSX_FEATURE_SEND_STATES) || !hr_reg_read(entry, hw::CQE_SQ_ERROR))
      qp->enter_error();
  }
  return 0;
}

int Cq::poll(int capacity, ibv_wc* completions) {
  if (DcaPool* dca = context_.dca()) dca->tidy();

  const std::lock_guard guard(poller_lock());
  int count = 0;
  int error = 0;
  while (count < capacity && (error = take_locked(completions[count], nullptr)) == 0) count++;

  // After other completions, the next call reports it.
  if (error == EIO && count == 0) [[unlikely]] {
    ring_.pop();
    count = -EIO;
  }
  if (count != 0) publish_consumed_locked();
  return count;
}

int Cq::start_poll() {
  if (DcaPool* dca = context_.dca()) dca->tidy();

  poller_lock().lock();
  const int error = next_poll();
  if (error) end_poll();
  return error;
}

// The device gets each entry back at once, since the caller may never end the poll.
int Cq::next_poll() {
  const int error = take_locked(current_, timestamps_ ? &current_times_ : nullptr);
  if (error == ENOENT) return error;
  if (error) ring_.pop();
  publish_consumed_locked();
  extended().wr_id = current_.wr_id;
  extended().status = current_.status;
  return error;
}

// For the oldest CQE. If its message came inline and cannot be placed, it becomes an error.
hw::Cqe Cq::with_data_placed_locked(hw::Cqe entry, Qp& qp) {
  poller_lock().assert_held();
  if (queue::is_receive(entry) && queue::has_inline_data(entry) &&
      hr_reg_read(entry, hw::CQE_STATUS) == hw::CqeStatus::Success &&
      !qp.scatter_inline(entry, ring_.peek_data()))
    hr_reg_write(entry, hw::CQE_STATUS, hw::CqeStatus::LocalProtection);
  return entry;
}

int Cq::take_xrc_locked(const hw::Cqe& entry, ibv_wc& wc) {
  poller_lock().assert_held();
  const auto found = xrc_srqs_.find(hr_reg_read(entry, hw::CQE_XRC_SRQN));
  if (found == xrc_srqs_.end() || !queue::is_receive(entry)) return EIO;
  describe(entry, found->second->retire(hr_reg_read(entry, hw::CQE_WQE_IDX)),
           context_.has(HNSX_FEATURE_REASONS), wc);
  ring_.pop();
  return 0;
}

// A source with nothing left goes to the back, so that the next call does not pass it again.
int Cq::take_flush_locked(ibv_wc& wc) {
  poller_lock().assert_held();
  if (ring_.peek()) return ENOENT;  // the device's last CQEs come first
  for (size_t unvisited = sources_.size(); unvisited > 0; unvisited--) {
    Source& source = *sources_.front();
    if (const std::optional entry = source.qp.next_flush(source)) {
      describe(*entry, source.qp.retire(*entry), true, wc);
      return 0;
    }
    sources_.remove(source);
    sources_.push_back(source);
  }
  return ENOENT;
}

// An XRC target is in no table of ours.
Qp* Cq::qp_of(const hw::Cqe& entry) const {
  return context_.qps().find(hr_reg_read(entry, hw::CQE_LCL_QPN));
}

void Cq::publish_consumed_locked() {
  poller_lock().assert_held();
  queue::record_consumed(record_.word(0), ring_.consumer_index());
  if (!has_record_)
    context_.registers().ring(
        queue::cq_consume_doorbell(number_, ring_.consumer_index(), ring_.depth()));
}

}  // namespace hnsx::provider
