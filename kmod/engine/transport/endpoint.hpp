// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The part of a QP that all its transport logic shares: state, settings, queues and memory.
#pragma once

#include "engine/common/counters.hpp"
#include "engine/memory/atomic_unit.hpp"
#include "engine/queues/receive_queue.hpp"
#include "engine/queues/send_queue.hpp"
#include "engine/transport/header.hpp"
#include "engine/transport/page_wait.hpp"

namespace hnsx::engine {

// What a QPC's numbers lead to.
struct Attachments {
  const ObjectTable<Region>& regions;
  const os::XArray<SharedReceiveQueue>& all_srqs;
  CompletionQueue* send_cq;     // null for an XRC target
  CompletionQueue* receive_cq;  // null for either end of XRC
  SharedReceiveQueue* srq;
  EventSource& events;  // the endpoint takes it over
  Counters& counters;
  const Traits& traits;

  u32 receive_sges(const hw::Qpc& qpc) const {
    return ReceiveQueue::sges_per_wqe(qpc, srq, traits.wqes.sges);
  }
};

// Decoded from the QPC at each change.
struct Settings {
  u32 mtu;
  u32 dest_qpn;
  u32 qkey;  // or XRC domain
  u32 max_reads;
  u8 timeout;
  u8 retries;
  u8 rnr_retries;
  u8 rnr_timer;
  bool remote_read : 1;
  bool remote_write : 1;
  bool remote_atomic : 1;
  bool remote_wide_atomic : 1;
  bool remote_flush : 1;
  bool rq_inline : 1;
  bool cqe_inline : 1;
};

// What has gone wrong since the QP last asked, for it to log.
struct alignas(u32) Trouble {
  bool is_empty() const { return std::bit_cast<u32>(*this) == 0; }

  bool has_failed = false;
  // The rest are about the packet that has just been received.
  bool was_dropped = false;
  hw::Counter counter{};                    // of that drop
  hw::Reason recurring = hw::Reason::None;  // worth telling the user, if it goes on
};

// All under the QP's lock.
class Endpoint : os::NonMovable {
 public:
  Endpoint(u32 number, const hw::Qpc& qpc, const Attachments& attachments, Segment* receive_room);

  // Takes the settings and the state. Only the driver's reset leads out of the error state.
  void configure(const hw::Qpc& qpc, bool names_state);

  hw::QpState state() const { return state_; }
  // In SQD, only the work that has started goes on.
  bool can_send() const { return may_start_work() || state_ == hw::QpState::Sqd; }
  bool may_start_work() const { return state_ == hw::QpState::Rts; }
  bool takes_requests() const { return service != hw::Service::Xrc || xrc_target; }
  bool can_receive() const { return state_ >= hw::QpState::Rtr && state_ <= hw::QpState::Sqe; }

  bool is_draining() const { return draining_; }
  // Raises the event, if all the work that had started is done. False if memory is short.
  bool report_if_drained();

  // Enters the error state and flushes a slice of each queue. No SendWork survives this.
  void fail(hw::Reason reason);
  // True if there is more before those indices.
  bool flush_up_to(std::optional<u32> send_index, std::optional<u32> receive_index);
  // Flushes the next slice, in the error state or in SQE.
  void go_on_flushing();
  bool is_flushing() const {
    if (state_ == hw::QpState::Sqe) return sq.has_posted_work();
    return state_ == hw::QpState::Error && (sq.has_posted_work() || rq.has_posted_work());
  }
  bool lost_a_completion() const {
    return (sq.cq() && sq.cq()->overflowed()) || (rq.cq() && rq.cq()->overflowed());
  }
  // From here on the driver may free the queues.
  void reset();

  // Completes the oldest work, and if that work failed, fails the QP or its send queue.
  void complete_oldest_send();
  // For the claimed receive, before the QP fails.
  void complete_receive_in_error(hw::CqeStatus status, hw::Reason reason);

  // Where `length` bytes of a message go, from `offset` on.
  Cursor receive_buffer(const ReceiveWork& work, u32 offset, u32 length) const {
    return {receive_domain, work.segments(), Access::LocalWrite, offset,
            checks_whole_sges_ ? Cursor::kWholeList : u64{offset} + length};
  }

  // What a request names, from `offset` on.
  Cursor remote_buffer(const Segment& memory, Access access, u32 offset = 0) const {
    return {domain, {&memory, 1}, access, offset};
  }

  // A successful receive completion for the message that `header` ends.
  static hw::Cqe receive_completion(const Header& header, u32 bytes);

  // See PageWait. To be asked before a cursor's fault is taken for an error.
  bool waits_for(const Cursor& cursor, PageWait::Part part) {
    return paging.waits_for(cursor, part, events_);
  }

  void raise(hw::Event event) { events_.post(event); }
  void count(hw::Counter counter, u32 times = 1) { counters_->count(counter, times); }
  Counters& counters() const { return *counters_; }
  void count_in(Counters& set) { counters_ = &set; }

  // For the packet that is being received.
  void drop(hw::Counter counter, hw::Reason reason = hw::Reason::None) {
    count(counter);
    trouble = {trouble.has_failed, true, counter, reason};
  }
  hw::Reason last_error() const { return last_error_; }

  const u32 qpn;
  const hw::Service service;
  const bool xrc_target;
  // An SRQ has a protection domain of its own. An XRC target takes both from each request's SRQ.
  Domain domain;
  Domain receive_domain;
  Settings settings{};
  SendQueue sq;
  ReceiveQueue rq;
  PageWait paging;
  u32 datagram_psn = 0;
  Trouble trouble;
  // Why the oldest work may not be getting through. Progress clears it.
  hw::Reason evidence = hw::Reason::None;

 private:
  void attach_buffer(const hw::Qpc& qpc);
  void record_failure(hw::Reason reason);
  bool flush_sends(std::optional<u32> index = {});
  bool flush_receives(std::optional<u32> index = {});

  hw::QpState state_ = hw::QpState::Init;
  const bool checks_whole_sges_;
  bool draining_ = false;                     // in SQD, until the event is raised
  hw::Reason last_error_ = hw::Reason::None;  // which flushed work carries too
  EventSource events_;
  Counters* counters_;
};

}  // namespace hnsx::engine
