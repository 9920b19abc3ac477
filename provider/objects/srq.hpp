// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A shared receive queue.
#pragma once

#include "common/spin_lock.hpp"
#include "objects/ring_memory.hpp"
#include "queue/shared_receive_ring.hpp"

namespace hnsx::provider {

class Cq;

class Srq : public ibv_srq {
 public:
  // Leaves the granted sizes in `attributes`.
  Srq(ibv_context* verbs, ibv_srq_init_attr_ex& attributes);
  int destroy();

  u32 number() const { return number_; }
  int modify(const ibv_srq_attr& attributes, int mask);
  int query(ibv_srq_attr& attributes);
  int post(ibv_recv_wr* first, ibv_recv_wr** refused);

  // Frees the WQE that a CQE names, and returns its wr_id.
  u64 retire(u32 wqe_index);

 private:
  void create_in_kernel(const ibv_srq_init_attr_ex& attributes);

  Context& context_;
  Cq* const xrc_cq_;  // null unless it is an XRC SRQ
  const u32 depth_;
  const queue::ReceiveFormat format_;
  RingMemory wqes_;
  RingMemory indices_;
  Block record_;
  std::unique_ptr<u64[]> wr_ids_;
  u32 number_;
  bool has_record_;

  SpinLock lock_;  // guards ring_; taken after a CQ's
  queue::SharedReceiveRing<queue::ContiguousBuffer> ring_;
};

}  // namespace hnsx::provider
