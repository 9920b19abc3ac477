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
  // Leaves the granted depth in `attributes`, if asked for another.
  int modify(ibv_srq_attr& attributes, int mask);
  int query(ibv_srq_attr& attributes);
  int post(ibv_recv_wr* first, ibv_recv_wr** refused);

  // Copies a message that came inline to the receive that a CQE names. False if that is not sound.
  bool scatter(u32 wqe_index, std::span<const u8> data);
  // Frees the WQE that a CQE names, and returns its wr_id.
  u64 retire(u32 wqe_index);

 private:
  using Ring = queue::SharedReceiveRing<queue::ContiguousBuffer>;

  // All that depends on the depth.
  struct Memory {
    Memory(Pool& pool, ibv_pd* domain, u32 entries, const queue::ReceiveFormat& format);
    size_t pinned_bytes() const { return wqes.size() + indices.size(); }

    const u32 depth;
    RingMemory wqes;
    RingMemory indices;
    std::unique_ptr<u64[]> wr_ids;
  };

  std::unique_ptr<Memory> allocate(u32 depth) const;
  void create_in_kernel(const ibv_srq_init_attr_ex& attributes);
  int modify_in_kernel(const ibv_srq_attr& attributes, u32 mask, Input driver_request = {});
  void resize(ibv_srq_attr& attributes, u32 limit);

  Context& context_;
  Cq* const xrc_cq_;  // null unless it is an XRC SRQ
  const queue::ReceiveFormat format_;
  Block record_;
  u32 number_;
  bool has_record_;

  SpinLock lock_;  // guards all below; taken after a CQ's
  std::unique_ptr<Memory> memory_;
  Ring ring_;
};

}  // namespace hnsx::provider
