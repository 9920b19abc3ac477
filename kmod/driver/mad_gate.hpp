// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Flow control at QP1: stands between the MAD layer and the send queue.
//
// A request that the window keeps is completed to its poster at once, and the copy is sent when its
// turn comes. Holding the completion back would not do: after 128 open sends the MAD layer queues
// everything, answers included, and two hosts could then wait for each other.
#pragma once

#include "driver/mad_window.hpp"
#include "driver/work_queues.hpp"
#include "os/softirq.hpp"
#include "os/timer.h"
#include "os/workqueue.hpp"

namespace hnsx::driver {

class Cq;
class Device;

// Any context, unless noted. The lock nests inside a CQ's, and outside the send ring's.
class MadGate : os::Pinned {
 public:
  // How many copies may be on the send queue. It, and its CQ, have that much room to spare.
  static constexpr u32 kSlots = 64;

  struct Setup {
    WorkQueues& queues;
    Cq& send_cq;
    u32 poster_sends;  // as many as the MAD layer asked room for
    u32 receives;
  };

  // These three may sleep. The QP is in RESET when the gate is destroyed.
  MadGate(Device& device, const Setup& setup);
  ~MadGate();
  Errno open();

  // Only in RTS does the gate hold anything.
  void follow(hw::QpState state);
  void forget_gid(u32 index);

  WorkQueues::Outcome post(Requests<hnsx_send_request> requests);
  void on_receive(const hw::Sge& buffer, u32 length, bool ipv4);
  // Whether that was the completion of a copy, which nobody else must see.
  bool claims_completion(u64 wr_id);

  // The completions that the gate owes to posters, by wr_id.
  std::optional<u64> take_early_completion();
  bool has_early_completions();

 private:
  // Posters' wr_ids are the addresses of their own objects.
  u64 copy_id() const { return reinterpret_cast<std::uintptr_t>(this); }

  bool keep_locked(const hnsx_send_request& request);
  bool read(const hnsx_send_request& request, Mad& mad) const;
  void transmit_locked();
  void tend();
  void defer_tending();

  Device& device_;
  const Setup setup_;
  DmaBlock slots_;

  os::SpinLock<MadGate> lock_{"hnsx MAD gate"};  // guards all below
  bool running_ = false;
  MadWindow window_;
  u32 copies_posted_ = 0;
  u32 copies_completed_ = 0;
  os::Array<u64> early_ids_;  // a ring of setup_.poster_sends
  u32 first_early_ = 0;
  u32 early_count_ = 0;

  hnsx_timer tick_;  // runs while the window holds anything
  os::Work tending_{os::call<MadGate, &MadGate::tend>, this};
};

}  // namespace hnsx::driver
