// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A completion or asynchronous event queue, and its interrupt.
#pragma once

#include "engine/memory/paged_buffer.hpp"
#include "hw/eq.hpp"
#include "os/softirq.hpp"
#include "os/spinlock.hpp"
#include "util/fifo.hpp"

namespace hnsx::engine {

class EventQueue : os::Pinned {
 public:
  struct Interrupt {
    void (*handler)(void*);
    void* arg;
  };

  ~EventQueue() { close(); }

  bool open(const hw::Eqc& eqc, u32 entry_size);
  bool close();
  void enable(bool enabled);

  // These two may sleep. The handler is called from a tasklet, with no engine lock held.
  void connect(Interrupt interrupt);
  void disconnect();

  // The rest work in any context.
  void post_completion(u32 cqn);
  void post_event(hw::Event event, u32 queue);
  void post_mailbox_done(u32 token, u32 status);
  void consumed_up_to(u32 index);

 private:
  // A CEQE is the first word of this; the owner bit is in the same place.
  using Entry = hw::Aeqe;

  struct Deferred {
    Entry entry;
    Deferred* next;
  };

  void post(const Entry& entry);
  bool write_locked(const Entry& entry);
  void raise();

  os::SpinLock<EventQueue> lock_{"hnsx_soft eq"};  // guards all but the tasklet
  PagedBuffer ring_;
  u32 depth_ = 0;  // 0 while closed
  u32 entry_size_ = 0;
  u32 producer_ = 0;
  u32 consumer_ = 0;
  // More queues can have an event than the ring has entries, and a lost event is a hang.
  util::Fifo<Deferred> backlog_;
  bool enabled_ = false;
  Interrupt interrupt_{};
  os::Tasklet tasklet_{os::call<EventQueue, &EventQueue::raise>, this};
};

}  // namespace hnsx::engine
