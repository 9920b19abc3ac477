// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A QP's two rings with their locks, and whatever memory is behind them at present.
#pragma once

#include <memory>
#include <mutex>

#include "common/spin_lock.hpp"
#include "queue/dca_parts.hpp"
#include "queue/receive_ring.hpp"
#include "queue/send_ring.hpp"
#include "queues/qp_shape.hpp"

namespace hnsx::provider {

// `parts` holds enum hnsx_dca_parts. A ring may be posted to only while its part is held.
class Rings {
 public:
  // Holds both locks, which every function below needs unless it says otherwise.
  class Guard {
   public:
    explicit Guard(Rings& rings) : send_(rings.send_lock), receive_(rings.receive_lock) {}

   private:
    std::lock_guard<SpinLock> send_, receive_;
  };

  Rings(const QpShape& shape, const Limits& limits);

  // These two need no lock.
  const hw::QpLayout& layout() const { return layout_; }
  u32 parts() const { return layout_.rq_depth > 0 ? HNSX_DCA_WHOLE : HNSX_DCA_SEND; }

  // Either lock will do.
  u32 held() const { return held_; }
  // The parts with requests whose completions have not been polled.
  u32 outstanding() const;
  // The parts that have their wr_id arrays.
  u32 remembered() const;

  // To hold parts: call remember(), which allocates and may throw; place their pages; call hold().
  void remember(u32 parts);
  void place(u32 first_page, u8* start, u32 pages);
  void hold(u32 parts) {
    assert_held();
    held_ |= parts;
  }

  // Also frees the wr_id array of each part that has neither pages nor anything left to poll.
  void let_go(u32 parts);

  // The device must have let go of the rings.
  void reset();

 private:
  void assert_held() const {
    send_lock.assert_held();
    receive_lock.assert_held();
  }

  const hw::QpLayout& layout_;
  std::unique_ptr<u8*[]> pages_;  // while any part is held
  std::unique_ptr<u64[]> send_ids_;
  std::unique_ptr<u64[]> receive_ids_;
  u32 held_ = 0;

 public:
  // Each lock guards the head of its ring, and that ring's doorbell.
  SpinLock send_lock;
  queue::SendRing<queue::ScatteredBuffer> send;

  SpinLock receive_lock;
  queue::ReceiveRing<queue::ScatteredBuffer> receive;
};

}  // namespace hnsx::provider
