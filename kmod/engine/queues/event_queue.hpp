// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A completion or asynchronous event queue, and its interrupt.
#pragma once

#include "engine/common/command_context.hpp"
#include "engine/memory/paged_buffer.hpp"
#include "hw/paging.hpp"
#include "os/softirq.hpp"
#include "os/spinlock.hpp"
#include "util/fifo.hpp"

namespace hnsx::engine {

class EventQueue : os::NonMovable {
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
  void consumed_up_to(u32 index);
  // Only once the previous mailbox event has been written to the ring.
  void post_mailbox_done(u32 token, u32 status);
  bool owes_mailbox_done();

 private:
  friend class EventSource;

  // A CEQE is the first word of this; the owner bit is in the same place.
  using Entry = hw::Aeqe;

  // The events of one source that have found no room in the ring yet.
  struct Pending {
    EventQueue* const queue;
    u32 number;  // of the CQ, QP or SRQ; or the mailbox's token
    Pending* next = nullptr;
    u32 count = 0;
    // Oldest first. Any further events are of the last kind: a QP has at most three in its life,
    // but for those that wait apart, and no other source has more than one kind.
    std::array<hw::Event, 3> kinds{};
    bool orphaned = false;  // its source is gone, so the queue frees it
  };

  struct PendingFault : Pending {
    hw::PageFault fault;
    u16 token;
    bool writes;
  };

  // No asynchronous event has this code.
  static constexpr auto kCompletion = static_cast<hw::Event>(0xff);

  void post(Pending& source, hw::Event kind);
  void post_locked(Pending& source, hw::Event kind);
  bool post_apart(Pending* orphan, hw::Event kind);
  void disown(Pending& source);
  void write_backlog_locked();
  void pop_backlog_locked();
  Entry oldest_entry_locked(const Pending& source) const;
  bool write_locked(const Pending& source);
  void raise();

  os::SpinLock<EventQueue> lock_{"hnsx_soft eq"};  // guards all but the tasklet
  PagedBuffer ring_;
  u32 depth_ = 0;  // 0 while closed
  u32 entry_size_ = 0;
  u32 producer_ = 0;
  u32 consumer_ = 0;
  // Events wait here while the ring is full, since losing one would hang an application.
  util::Fifo<Pending> backlog_;
  Pending mailbox_{this, 0};
  u8 mailbox_status_ = 0;
  bool enabled_ = false;
  Interrupt interrupt_{};
  os::Tasklet tasklet_{os::call<EventQueue, &EventQueue::raise>, this};
};

// An object's handle for posting events. It preallocates the memory in which they wait for room in
// the ring, so posting cannot fail. Calls work in any context, under the object's lock.
class EventSource {
 public:
  // False if memory is short.
  EventSource(CommandContext& command, EventQueue& queue, u32 number)
      : pending_(command.make<EventQueue::Pending>(EventQueue::Pending{&queue, number}).release()) {
  }
  explicit operator bool() const { return pending_ != nullptr; }

  void post(hw::Event event) { pending_->queue->post(*pending_, event); }
  void post_completion() { post(EventQueue::kCompletion); }
  // For events that may come any number of times, and so wait in memory of their own. False if
  // there is none.
  bool post_apart(hw::Event event);
  bool post_page_fault(const hw::PageFault& fault, bool writes, u16 token);
  // Must come before the queue's end, and after the last post. What was posted is still delivered.
  void close() { pending_.reset(); }

 private:
  struct Disown {
    void operator()(EventQueue::Pending* pending) const { pending->queue->disown(*pending); }
  };

  std::unique_ptr<EventQueue::Pending, Disown> pending_;
};

}  // namespace hnsx::engine
