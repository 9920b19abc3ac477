// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A DCA QP as its pool sees it: rings that borrow pages, and give them back.
#pragma once

#include <chrono>

#include "dca/commands.hpp"
#include "queues/rings.hpp"
#include "util/list.hpp"

namespace hnsx::provider {

// How likely a QP is to have pages to spare, the likeliest first.
enum class Standing : u8 {
  Idle,     // a ring has been polled empty
  Sending,  // the device may have finished, though no completion has said so
  Waiting,  // its pages are there for receives, which may never come
  Absent,   // it has none that it could give up
};

// All under the pool's lock, unless noted. `parts` holds enum hnsx_dca_parts.
class DcaQp : public util::Link<> {
 public:
  // What the device and the pool allow.
  struct Terms {
    bool parts_apart;           // the send and receive parts come and go separately
    bool leaves_while_running;  // and not only in RESET or ERR
    bool keeps_receive;         // the receive part stays until the QP is destroyed
  };

  DcaQp(const DcaCommands& commands, u32 handle, Rings& rings, Terms terms)
      : commands_(commands), handle_(handle), rings_(rings), terms_(terms) {}

  // What must be attached before `part` can be posted to.
  u32 missing_for(u32 part) const;
  u64 bytes_of(u32 parts) const;
  u64 held_bytes() const { return bytes_of(rings_.held()); }

  int attach(u32 parts);
  // Detaches what the device has finished with. It asks about receives that have yet to be polled
  // only if `insist`, since they are nearly always still posted.
  void detach(bool insist);
  // The QP has gone from the kernel, and its pages with it.
  void forget();
  void set_running(bool running) { running_ = running; }

  // Computes the Standing, and notes the rings whose becoming empty would change it.
  // `posting` names parts that are empty only because their poster has yet to fill them.
  Standing assess(u32 posting);
  // Needs no lock. A poller and assess() can miss each other, which only delays a detach.
  bool is_watching(u32 part) const { return watched_.load(std::memory_order_relaxed) & part; }

  // Whether anything was posted since the last call.
  bool was_used();

 private:
  friend class DcaPool;

  bool may_leave() const { return terms_.leaves_while_running || !running_; }
  u32 movable() const { return terms_.keeps_receive ? HNSX_DCA_SEND : HNSX_DCA_WHOLE; }
  int find_pages(u32 parts);
  void let_go(u32 parts);

  const DcaCommands commands_;
  const u32 handle_;
  Rings& rings_;
  const Terms terms_;
  bool running_ = true;
  std::atomic<u32> watched_ = 0;
  u32 posts_seen_ = 0;

  // For DcaPool's use.
  Standing standing_ = Standing::Absent;
  bool short_stay_ = false;
  std::chrono::nanoseconds review_at_{};
};

}  // namespace hnsx::provider
