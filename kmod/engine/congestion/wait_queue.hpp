// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// QPs that wait for a shared resource, served in the order in which they came.
//
// The resource is never handed over. The first waiter is woken, and asks again in its turn. One
// that has a turn and does not ask loses its place, so that it cannot hold up the others.
#pragma once

#include <utility>

#include "util/list.hpp"

namespace hnsx::engine {

class Wakeable {
 public:
  // Any context. Asks for a turn.
  virtual void wake() = 0;

 protected:
  ~Wakeable() = default;
};

class Waiter : public util::Link<> {
 public:
  explicit Waiter(Wakeable& owner) : owner_(owner) {}

  void wake() { owner_.wake(); }
  // Changes only in the owner's own calls, so the owner may read it without the resource's lock.
  bool is_waiting() const { return waiting_; }

 private:
  friend class WaitQueue;

  Wakeable& owner_;
  bool waiting_ = false;
  bool asked_ = false;  // in this turn
};

// All under the resource's lock.
class WaitQueue {
 public:
  bool empty() const { return waiters_.front() == nullptr; }
  bool lets_in(const Waiter& waiter) const { return empty() || waiters_.front() == &waiter; }

  void join(Waiter& waiter) {
    if (!std::exchange(waiter.waiting_, true)) waiters_.push_back(waiter);
    waiter.asked_ = true;
  }

  void join_at_front(Waiter& waiter) {
    leave(waiter);
    waiter.waiting_ = true;
    waiters_.push_front(waiter);
  }

  void leave(Waiter& waiter) {
    if (std::exchange(waiter.waiting_, false)) waiters_.remove(waiter);
    waiter.asked_ = false;
  }

  void end_turn(Waiter& waiter) {
    if (!std::exchange(waiter.asked_, false)) leave(waiter);
  }

  // `running` has just asked, or will before its turn ends.
  void wake_first(const Waiter* running = nullptr) {
    if (Waiter* first = waiters_.front(); first && first != running) first->wake();
  }

 private:
  util::List<Waiter> waiters_;
};

}  // namespace hnsx::engine
