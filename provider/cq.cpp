// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "cq.hpp"

#include "error.hpp"
#include "qp.hpp"
#include "work_completion.hpp"

namespace hnsx::provider {
namespace {

u32 checked_depth(const Limits& limits, int entries) {
  if (entries < 1 || static_cast<u32>(entries) > limits.max_cqe) fail(EINVAL);
  return hw::queue_depth_for(entries);
}

}  // namespace

Cq::Cq(ibv_context* verbs, int entries, ibv_comp_channel* events, int vector)
    : ibv_cq{},
      context_(context_of(verbs)),
      depth_(checked_depth(context_.limits(), entries)),
      buffer_(Block::pages(context_.pool(), size_t{depth_} * context_.cqe_size())),
      record_(Block::line(context_.pool())),
      ring_(queue::ContiguousBuffer(buffer_.data()), depth_, context_.cqe_size()) {
  const ib_uverbs_create_cq request{.user_handle = address_of(static_cast<ibv_cq*>(this)),
                                    .cqe = depth_,
                                    .comp_vector = static_cast<u32>(vector),
                                    .comp_channel = events ? events->fd : -1};
  const hnsx_ib_create_cq driver_request{.buf_addr = address_of(buffer_.data()),
                                         .db_addr = address_of(record_.data()),
                                         .cqe_size = context_.cqe_size()};
  ib_uverbs_create_cq_resp answer{};
  hnsx_ib_create_cq_resp driver_answer{};
  check(context_.uverbs().call(IB_USER_VERBS_CMD_CREATE_CQ, &request, &answer, &driver_request,
                               &driver_answer));
  handle = answer.cq_handle;
  cqe = static_cast<int>(depth_);
  number_ = static_cast<u32>(driver_answer.cqn);
  has_record_ = context_.uses_slots() || (driver_answer.cap_flags & HNSX_CQ_CAP_RECORD_DB);
}

int Cq::destroy() {
  const ib_uverbs_destroy_cq request{.cq_handle = handle};
  ib_uverbs_destroy_cq_resp answer{};
  if (const int error = context_.uverbs().destroy(IB_USER_VERBS_CMD_DESTROY_CQ, &request, &answer))
    return error;
  await_acknowledgements(*this, comp_events_completed, answer.comp_events_reported);
  await_acknowledgements(*this, async_events_completed, answer.async_events_reported);
  return 0;
}

int Cq::poll(int capacity, ibv_wc* completions) {
  if (DcaPool* dca = context_.dca()) dca->tidy();
  const std::lock_guard guard(lock_);
  int count = 0;
  while (count < capacity) {
    const hw::Cqe* oldest = ring_.peek();
    if (!oldest) break;
    const hw::Cqe entry = *oldest;

    Qp* qp = context_.qps().find(hr_reg_read(entry, hw::CQE_LCL_QPN));
    if (!qp) [[unlikely]] {
      if (count > 0) break;  // the next call reports it
      ring_.pop();
      publish_consumed_locked();
      return -EIO;
    }
    describe(entry, qp->retire(entry), completions[count++]);
    ring_.pop();

    if (queue::shows_qp_error(entry)) [[unlikely]] {
      publish_consumed_locked();  // the flush needs the room
      qp->enter_error();
    }
  }
  if (count > 0) publish_consumed_locked();
  if (count == 0 && capacity > 0 && context_.has_lost_device() && !ring_.peek()) [[unlikely]]
    return flush_locked({completions, static_cast<size_t>(capacity)});
  return count;
}

// A source with nothing left goes to the back, so that the next poll does not pass it again.
int Cq::flush_locked(std::span<ibv_wc> completions) {
  size_t count = 0;
  for (size_t unvisited = sources_.size(); unvisited > 0 && count < completions.size();) {
    Source& source = *sources_.front();
    if (const std::optional entry = source.qp.next_flush(source.receive)) {
      describe(*entry, source.qp.retire(*entry), completions[count++]);
    } else {
      sources_.remove(source);
      sources_.push_back(source);
      unvisited--;
    }
  }
  return static_cast<int>(count);
}

int Cq::arm(bool solicited_only) {
  if (context_.uses_slots()) {
    const ib_uverbs_req_notify_cq request{.cq_handle = handle, .solicited_only = solicited_only};
    return context_.uverbs().call(IB_USER_VERBS_CMD_REQ_NOTIFY_CQ, &request);
  }
  const std::lock_guard guard(lock_);
  context_.registers().ring(queue::cq_arm_doorbell(number_, ring_.consumer_index(), depth_,
                                                   arm_sequence_.load(std::memory_order_relaxed),
                                                   solicited_only));
  return 0;
}

void Cq::purge_locked(Qp& qp) {
  const u32 removed = ring_.remove_if([&qp](const hw::Cqe& entry) {
    if (hr_reg_read(entry, hw::CQE_LCL_QPN) != qp.qp_num) return false;
    if (qp.srq && queue::is_receive(entry)) qp.retire(entry);  // the SRQ lives on
    return true;
  });
  if (removed > 0) publish_consumed_locked();
}

void Cq::publish_consumed_locked() {
  if (has_record_) {
    queue::record_consumed(record_.word(0), ring_.consumer_index());
  } else {
    hw::consume_barrier();  // the CQEs are read before the device may overwrite them
    context_.registers().ring(queue::cq_consume_doorbell(number_, ring_.consumer_index(), depth_));
  }
}

}  // namespace hnsx::provider
