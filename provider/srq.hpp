// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A shared receive queue.
#pragma once

#include "context.hpp"
#include "queue/shared_receive_ring.hpp"
#include "spin_lock.hpp"

namespace hnsx::provider {

class Srq : public ibv_srq {
 public:
  // Leaves the granted sizes in `attributes`.
  Srq(ibv_pd* domain, ibv_srq_attr& attributes);
  int destroy();

  int modify(const ibv_srq_attr& attributes, int mask);
  int query(ibv_srq_attr& attributes);
  int post(ibv_recv_wr* first, ibv_recv_wr** refused);

  // Frees the WQE that a CQE names, and returns its wr_id.
  u64 retire(u32 wqe_index);

 private:
  Context& context_;
  const u32 depth_;
  const queue::ReceiveFormat format_;
  Block wqes_;
  Block indices_;
  Block record_;
  std::unique_ptr<u64[]> wr_ids_;
  u32 number_;
  bool has_record_;

  SpinLock lock_;  // guards ring_; taken after a CQ's
  queue::SharedReceiveRing<queue::ContiguousBuffer> ring_;
};

}  // namespace hnsx::provider
