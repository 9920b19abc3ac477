// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A filter stands between a kernel QP's poster and its queues. It may hold a send back and complete
// it itself, and may post sends of its own. Only QP1 has one, for flow control of MADs.
#pragma once

#include <optional>

#include "driver/objects/posting.hpp"
#include "hw/qpc.hpp"
#include "hw/wqe.hpp"
#include "os/memory.hpp"
#include "os/non_movable.hpp"

namespace hnsx::driver {

class Cq;
class Device;
class WorkQueues;

// Any context, except for the destructor, which may sleep and needs the QP to be in RESET.
class QpFilter : os::NonMovable {
 public:
  // How many sends of its own it may have posted. The send queue and its CQ get that much more
  // room.
  static constexpr u32 kOwnSends = 64;

  struct Setup {
    Device& device;
    WorkQueues& queues;
    Cq& send_cq;
    void* qp_owner;
    u32 poster_sends;  // as many as the poster asked room for
    u32 receives;
  };

  struct Factory {
    // May sleep.
    Result<os::Box<QpFilter>> operator()(const Setup& setup) const { return make(setup, setting); }

    Result<os::Box<QpFilter>> (*make)(const Setup& setup, const int* setting);
    const int* setting;
  };

  virtual ~QpFilter() = default;

  virtual void on_state(hw::QpState state) = 0;
  // That entry of the GID table is about to change.
  virtual void on_gid_change(u32 index) = 0;

  // In place of WorkQueues::post_send.
  virtual PostOutcome post(Requests<hnsx_send_request> requests) = 0;

  // The rest come under the lock of a CQ.
  virtual void on_receive(const hw::Sge& buffer, u32 length, bool ipv4) = 0;
  // Whether that send was the filter's own, so that its completion must be hidden.
  virtual bool claims_completion(u64 wr_id) = 0;
  // The completions of the sends that it has held back.
  virtual std::optional<hnsx_wc> take_completion() = 0;
  virtual bool has_completions() = 0;

  // A virtual destructor needs one, though os::Box frees the memory itself.
  static void operator delete(void* memory) { hnsx_free(memory); }
};

}  // namespace hnsx::driver
