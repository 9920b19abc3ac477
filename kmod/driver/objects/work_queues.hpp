// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The send and receive rings of a kernel QP.
#pragma once

#include "driver/contexts/qp_context.hpp"
#include "driver/memory/ring_memory.hpp"
#include "driver/objects/posting.hpp"
#include "os/memory.hpp"
#include "os/spinlock.hpp"
#include "queue/receive_ring.hpp"
#include "queue/send_ring.hpp"

namespace hnsx::driver {

class WorkQueues : os::NonMovable {
 public:
  // `wr_ids` has an entry for each WQE of both rings. `rq_record` is null if there is none.
  WorkQueues(Bus& bus, const Caps& caps, const QpDescription& qp, const hnsx_qp_sizes& sizes,
             queue::ScatteredBuffer buffer, u32* rq_record, os::Array<u64> wr_ids);

  // Takes note of a modify. Requests that miss these indices will see the new state.
  ProducerIndices follow(const hnsx_qp_attr& attr);
  // The QP is in RESET, and no CQ holds a completion of it.
  void reset();

  // Any context.
  PostOutcome post_send(Requests<hnsx_send_request> requests);
  PostOutcome post_recv(Requests<hnsx_recv_request> requests);

  // Under the lock of the ring's CQ. These give the wr_id.
  u64 retire_send(u32 wqe_index) { return sq_.retire(wqe_index); }
  u64 retire_receive() { return rq_.retire_oldest(); }
  std::optional<u32> oldest_outstanding(bool receive) const {
    return receive ? rq_.oldest_slot() : sq_.oldest_slot();
  }
  const hw::Sge& receive_buffer(u32 wqe_index) const { return rq_.wqe_in(wqe_index).front(); }

 private:
  queue::Posted post_connected(const hnsx_send_request& request);
  queue::Posted post_datagram(const hnsx_send_request& request);
  queue::Posted post_payload(hw::SendWqe& wqe, const hnsx_send_request& request);

  Bus& bus_;
  const Caps& caps_;
  const QpDescription& qp_;
  const u32 max_inline_;
  u32* const rq_record_;
  const os::Array<u64> wr_ids_;

  // Each lock guards the head of its ring. state_ is written under both.
  os::SpinLock<queue::SendRing<queue::ScatteredBuffer>> sq_lock_{"hnsx SQ"};
  os::SpinLock<queue::ReceiveRing<queue::ScatteredBuffer>> rq_lock_{"hnsx RQ"};
  hw::QpState state_ = hw::QpState::Reset;
  queue::SendRing<queue::ScatteredBuffer> sq_;
  queue::ReceiveRing<queue::ScatteredBuffer> rq_;
  u32 qkey_ = 0;                     // under sq_lock_
  std::optional<u8> service_level_;  // likewise; a datagram QP keeps that of its first send
};

}  // namespace hnsx::driver
