// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A QP's send ring, the copies of its work in flight, and their completions.
#pragma once

#include "engine/queues/completion_queue.hpp"
#include "engine/queues/send_work.hpp"

namespace hnsx::engine {

// Except for ring, all under the QP's lock.
class SendQueue : os::NonMovable {
 public:
  // An XRC target has no `cq`, and never any work.
  SendQueue(u32 qpn, const hw::Qpc& qpc, CompletionQueue* cq, WqeLimits limits);
  ~SendQueue();

  void attach(const PagedBuffer& wqes, const PagedBuffer& extended_sges, const hw::Qpc& qpc);
  void ring(u32 index) { producer_.ring(index); }

  // True if there is posted work afterwards.
  bool ring_by_owner_bits();
  bool has_posted_work() const;
  bool idle() const { return in_flight_.empty() && !has_posted_work(); }

  // Copies the next posted WQE to the end of the work in flight. Null if there is none, if earlier
  // work has to complete first, or if memory is short.
  SendWork* fetch();
  bool last_fetch_lacked_memory() const { return lacked_memory_; }

  SendWork* oldest() const { return in_flight_.front(); }
  SendWork* newest() const { return in_flight_.back(); }
  void complete_oldest();
  // Completes work that has succeeded, if its packets lie before `end`; perhaps not all of it.
  void complete_before(u64 end);

  // Flushes the work in flight, and one slice of what lies before `producer`, or has been rung.
  Flushed flush(hw::Reason reason, std::optional<u32> producer);
  void report(hw::Qpc& qpc) const;

  // While this holds, an error stops only the sends, as their completions then say.
  bool fails_alone() const { return fails_alone_; }
  void fail_with_qp() { fails_alone_ = false; }

  CompletionQueue* cq() const { return cq_; }

 private:
  const hw::SendWqe& wqe_at(u32 index) const {
    return wqes_.at<const hw::SendWqe>((index & (depth_ - 1)) * sizeof(hw::SendWqe));
  }
  bool may_copy_more() const;
  bool is_signalled(const SendWork& work) const {
    return signal_all_ || hr_reg_read(work.wqe, hw::WQE_CQE);
  }
  void drop_oldest();
  hw::Cqe completion(hw::WqeOpcode opcode, hw::CqeStatus status, hw::Reason reason,
                     u32 length) const;

  const u32 qpn_;
  const u32 depth_;
  const hw::Service service_;
  bool fails_alone_ : 1;
  bool signal_all_ : 1 = false;
  bool tagged_ : 1 = false;  // a WQE that does not name this QP is not its own
  bool lacked_memory_ = false;
  const WqeLimits limits_;
  CompletionQueue* const cq_;
  PagedBuffer wqes_;
  ExtendedSges extended_;
  SharedIndex producer_;
  u32 fetched_ = 0;
  u32 completed_ = 0;
  u32 trailer_bytes_ = 0;  // of the work in flight
  util::Fifo<SendWork> in_flight_;
};

}  // namespace hnsx::engine
