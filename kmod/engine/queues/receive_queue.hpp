// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Where a QP's receives come from, its own ring, an SRQ or those of an XRC domain, and where they
// complete.
#pragma once

#include "engine/queues/completion_queue.hpp"
#include "engine/queues/shared_receive_queue.hpp"
#include "hw/qpc.hpp"

namespace hnsx::engine {

constexpr bool is_xrc_target(const hw::Qpc& qpc) {
  return hr_reg_read(qpc, hw::QPC_TST) == hw::Service::Xrc && hr_reg_read(qpc, hw::QPC_XRC_QP_TYPE);
}

// Except for ring, all under the QP's lock.
class ReceiveQueue : os::NonMovable {
 public:
  // An XRC target needs the `most` that any SRQ may have.
  static u32 sges_per_wqe(const hw::Qpc& qpc, const SharedReceiveQueue* srq, u32 most);

  // `room` holds sges_per_wqe segments. An XRC QP has no `cq`.
  ReceiveQueue(u32 qpn, const hw::Qpc& qpc, CompletionQueue* cq, SharedReceiveQueue* srq,
               const os::XArray<SharedReceiveQueue>& all_srqs, std::span<Segment> room);

  void attach(const PagedBuffer& ring) { ring_ = ring; }
  void ring(u32 index) { producer_.ring(index); }

  // For an XRC target, before each request. Gives the SRQ, for the RCU reader; or null if there is
  // no such XRC SRQ, or if it is not the one that a receive is claimed from.
  const SharedReceiveQueue* select(u32 srqn);

  // In its own ring.
  bool has_posted_work() const { return entries_between(consumer_, producer_.load(), depth_) != 0; }

  // The receive that the next message lands in, or null. It stays claimed until it completes.
  const ReceiveWork* claim();

  // The claimed receive's WQE, if it is in the QP's own ring.
  std::span<u8> claimed_wqe() const;

  // Completes the claimed receive. `cqe` says what arrived; this adds where.
  void complete(hw::Cqe cqe, bool solicited, const hw::CqeData* data = nullptr);
  void complete_in_error(hw::CqeStatus status, hw::Reason reason);

  // Flushes one slice of what lies before `producer`, or has been rung.
  Flushed flush(hw::Reason reason, std::optional<u32> producer);
  void report(hw::Qpc& qpc) const;

  CompletionQueue* cq() const { return cq_; }
  SharedReceiveQueue* srq() const { return srq_; }

 private:
  SharedReceiveQueue* selected() const;

  const u32 qpn_;
  const u32 depth_;  // 0: no ring of its own
  CompletionQueue* const cq_;
  SharedReceiveQueue* const srq_;
  // An XRC SRQ may go at any time, so it is looked up at each use.
  const os::XArray<SharedReceiveQueue>& all_srqs_;
  u32 selected_srqn_ = 0;
  u64 selected_serial_ = 0;  // 0: none
  PagedBuffer ring_;
  SharedIndex producer_;
  u32 consumer_ = 0;
  bool claimed_ = false;
  ReceiveWork work_;
};

}  // namespace hnsx::engine
