// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A queue pair at run time: its lock, its turns and its timer, around the transport logic.
#pragma once

#include "engine/device/network_wire.hpp"
#include "engine/transport/requester.hpp"
#include "engine/transport/responder.hpp"
#include "hw/change.hpp"
#include "os/timer.h"

namespace hnsx::engine {

// Callers have bottom halves off, unless noted. The segments of its claimed receive follow it in
// memory.
class Qp final : public Runnable {
 public:
  static os::Box<Qp> create(Fabric& fabric, u32 qpn, const hw::Qpc& qpc,
                            const Attachments& attachments);
  Qp(Fabric& fabric, u32 qpn, const hw::Qpc& qpc, const Attachments& attachments);

  // `qpc` is the context with `change` applied.
  void modify(const hw::Change<hw::Qpc>& change, const hw::Qpc& qpc);
  void report(hw::Qpc& qpc);
  // After this the QP touches no memory of the driver's or the user's.
  void retire();

  // Any context, for an RCU reader.
  void ring_send(u32 producer);
  void ring_receive(u32 producer) { endpoint_.rq.ring(producer); }

  // For a doorbell that may have been overwritten: rings for the WQEs whose owner bits are set.
  void look_for_work();

  void receive(const Packet& packet, u16 vlan);
  void deliver_locked(const Path& path, u16 vlan, const Header& header, Cursor& payload);

  bool take_turn(Budget& budget) override;

  const Endpoint& endpoint() const { return endpoint_; }

 private:
  class PairGuard;

  static constexpr u32 kNoPeer = ~0U;

  void reclaim() override { os::delete_after_readers(this); }
  void timer_expired();

  void finish_rung_work();
  void take_path(const hw::Qpc& qpc);
  bool connected_turn(Qp* peer, Budget& budget);
  void transmit(Wire& wire, Budget& budget);
  bool datagram_turn(Qp* peer, Budget& budget);
  void arm_timer(u64 deadline);

  Fabric& fabric_;
  const bool goes_by_owner_bits_;
  // The QP of this device that the next turn may copy into, and must therefore lock as well.
  std::atomic<u32> local_peer_{kNoPeer};
  std::atomic<u64> timer_deadline_{0};  // 0: not running
  hnsx_timer timer_;

  os::SpinLock<Qp> lock_{"hnsx_soft qp"};  // guards what follows; of two, the lower QPN goes first
  Endpoint endpoint_;
  Requester requester_{endpoint_};
  Responder responder_{endpoint_};
  Path path_{};
  Flow flow_;
  u16 vlan_ = hw::kNoVlan;
  u8 gid_index_ = 0;
  bool loopback_ = false;
  bool local_copy_ = false;
};

}  // namespace hnsx::engine
