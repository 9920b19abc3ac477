// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include "engine/queues/completion_queue.hpp"
#include "engine/queues/receive_work.hpp"
#include "engine/queues/shared_index.hpp"
#include "hw/srqc.hpp"

namespace hnsx::engine {

// Except for ring, callers have bottom halves off.
class SharedReceiveQueue : public hnsx_rcu_head, os::NonMovable {
 public:
  // `xrc_cq` is null unless it is an XRC SRQ.
  SharedReceiveQueue(u32 srqn, const hw::Srqc& srqc, CompletionQueue* xrc_cq, EventSource events);

  u32 pd() const { return pd_; }
  u64 serial() const { return serial_; }
  u32 xrcd() const { return xrcd_; }
  CompletionQueue* xrc_cq() const { return xrc_cq_; }
  u32 sges_per_wqe() const { return sges_per_wqe_; }

  void ring(u32 index) { producer_.ring(index); }
  bool take(ReceiveWork& work);
  void complete_in_xrc_cq(hw::Cqe cqe, bool solicited, const hw::CqeData* data);
  void set_limit(u32 limit);
  void move_to(const hw::Srqc& srqc);
  void report(hw::Srqc& srqc);
  // An XRC target holds no reference, so it may still call in after this.
  void retire();

  u32 users = 0;  // QPs; under the command lock

 private:
  void take_rings(const hw::Srqc& srqc);

  const u32 srqn_;
  const u32 pd_;
  const u32 xrcd_;
  const u64 serial_ = next_serial();
  CompletionQueue* const xrc_cq_;
  const u32 sges_per_wqe_;
  SharedIndex producer_;

  os::SpinLock<SharedReceiveQueue> lock_{"hnsx_soft srq"};  // guards what follows
  u32 depth_ = 0;
  PagedBuffer wqes_;
  PagedBuffer slots_;
  EventSource events_;
  bool retired_ = false;
  u32 consumer_ = 0;
  u32 limit_;  // 0: disarmed
};

}  // namespace hnsx::engine
