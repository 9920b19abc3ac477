// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Flow control at QP1: stands between the MAD layer and the send queue.
//
// A request that the window keeps is completed to its poster at once, and the copy is sent when its
// turn comes. Holding the completion back would not do: after 128 open sends the MAD layer queues
// everything, answers included, and two hosts could then wait for each other.
#pragma once

#include "driver/mad/window.hpp"
#include "driver/objects/qp_filter.hpp"
#include "driver/objects/work_queues.hpp"
#include "os/softirq.hpp"
#include "os/timer.h"
#include "os/workqueue.hpp"

namespace hnsx::driver {

// The lock nests inside a CQ's, and outside the send ring's.
class MadGate final : public QpFilter {
 public:
  // `window_size` is read at each use; see hnsx_device_start.
  static Result<os::Box<QpFilter>> create(const Setup& setup, const int* window_size);

  MadGate(const Setup& setup, const int* window_size);
  ~MadGate() override;

  // Only in RTS does the gate hold anything.
  void on_state(hw::QpState state) override;
  void on_gid_change(u32 index) override;
  PostOutcome post(Requests<hnsx_send_request> requests) override;
  void on_receive(const hw::Sge& buffer, u32 length, bool ipv4) override;
  bool claims_completion(u64 wr_id) override;
  std::optional<hnsx_wc> take_completion() override;
  bool has_completions() override;

 private:
  // Cannot collide with a poster's wr_id, which is the address of the poster's own object.
  u64 copy_id() const { return reinterpret_cast<std::uintptr_t>(this); }

  bool keep_locked(const hnsx_send_request& request);
  bool read(const hnsx_send_request& request, Mad& mad) const;
  void transmit_locked();
  void tend();
  void defer_tending();

  Device& device_;
  const Setup setup_;
  const int* const window_size_;
  DmaBlock slots_;  // a MAD for each of kOwnSends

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
