// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A completion queue. The driver polls the kernel's; a user's is the provider's to poll.
#pragma once

#include "driver/objects/user.hpp"
#include "queue/completion_ring.hpp"
#include "util/list.hpp"

struct hnsx_cq {};

namespace hnsx::driver {

class Cq : public hnsx_cq, os::NonMovable {
 public:
  using UserCall = FromUser<hnsx_ib_create_cq, hnsx_ib_create_cq_resp>;

  Cq(Device& device, void* owner) : device_(device), owner_(owner) {}

  // `call` is null for a kernel CQ.
  Errno create(hnsx_cq_init& init, const UserCall* call);

  Errno resize(u32 depth, const hnsx_ib_resize_cq& request);
  Errno moderate(u32 count, u32 microseconds);

  u32 number() const { return *number_; }
  void on_event(hnsx_event event);

  // Any context. Says whether a kernel CQ holds completions already.
  bool arm(bool solicited_only);

  // For kernel CQs, in any context.
  u32 poll(std::span<hnsx_wc> completions);
  // Drops the completions of a QP that the device has let go of. No poller holds it afterwards.
  void forget(Qp& qp);

  // A ring of a QP whose device was reset. Its requests are flushed after the CQEs that were
  // written.
  struct Orphan : util::Link<> {
    Orphan(Qp& owner, bool is_receive) : qp(owner), receive(is_receive) {}

    Qp& qp;
    const bool receive;
    bool adopted = false;
  };
  // Must be called again after each post. The ring stays listed until forget().
  void adopt(Orphan& orphan);

  // Polls then give the filter's completions too. Null for none.
  void set_filter(QpFilter* filter);
  void announce_completion() { device_.events.notify(owner_, HNSX_EVENT_CQ_COMPLETION); }

 private:
  MttShape shape_for(u32 depth) const;
  Errno pin_memory(const UserCall& call);
  Errno allocate_memory();
  void publish_tail();
  std::optional<hw::Cqe> next_flush() const;

  Device& device_;
  void* const owner_;
  std::atomic<u32> depth_ = 0;
  u32 arm_sequence_ = 0;  // events so far; written by the CEQ's interrupt alone

  // Guards ring_, the next three, the record, and the tails of the work queues that complete here.
  os::SpinLock<Cq> lock_{"hnsx CQ"};
  std::optional<queue::CompletionRing<queue::ScatteredBuffer>> ring_;
  QpFilter* filter_ = nullptr;
  util::List<Orphan> orphans_;
  bool wants_events_ = false;

  // The device lets go of the memory before it is freed.
  NumberPool::Number number_;
  Hem::Entry entry_;
  os::Box<RingBuffer> buffer_ = os::make<RingBuffer>();
  Record record_;
  Directory<Cq>::Listing listing_;
  Mailbox::Installed context_;
};

}  // namespace hnsx::driver
