// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The mailbox, through which contexts are created, changed, read and destroyed.
//
// The device works on one operation at a time, so one buffer serves them all, and none of them
// needs memory: a QP can be flushed or destroyed when there is none. One that fails with
// Errno::NoDevice has waited for a reset, so the device holds nothing any more.
#pragma once

#include "driver/fw/command_queue.hpp"
#include "hw/change.hpp"
#include "hw/ecc.hpp"
#include "os/wait.h"

namespace hnsx::driver {

class Mailbox : os::NonMovable {
 public:
  struct Operation {
    hw::MailboxOp op;
    u32 tag;
  };
  // A context that the device holds. The lease ends with the operation that destroys it.
  using Installed = Lease<Mailbox, Operation>;

  Mailbox(Bus& bus, CommandQueue& commands, DriverCounters& counters);

  Errno start();

  // Results are polled for until the AEQ is running, and again before it stops.
  void use_events(bool on);
  // From the AEQ's interrupt.
  void on_done(u32 token, u32 status);

  template <class Ctx>
  Result<Installed> install(hw::MailboxOp create, hw::MailboxOp destroy, u32 tag, const Ctx& ctx) {
    const Errno status = send({create, tag}, &ctx, nullptr, sizeof(Ctx));
    if (failed(status)) return status;
    return Installed(*this, {destroy, tag});
  }

  // `size` is that of the device's context, where it is smaller than Ctx.
  template <class Ctx>
  Errno modify(Operation operation, const hw::Change<Ctx>& change, size_t size = sizeof(Ctx)) {
    return send(operation, &change.value, &change.keep, size);
  }

  // As modify(), through the command that firmware finishes before it answers.
  template <class Ctx>
  Errno modify_at_once(Operation operation, const hw::Change<Ctx>& change, size_t size) {
    return send_at_once(operation, &change.value, &change.keep, size);
  }

  Errno query(Operation operation, void* context, size_t size);

  // For HEM: the address of a table or chunk takes the place of the buffer's.
  Errno announce(Operation operation, u64 address);
  void withdraw(Operation operation);
  // Reads a root's address and writes it back, with no other operation in between.
  Errno rewrite_root(const hw::RootAccess& root, u32 tag);
  // Teardown must not fail, so if the device refused the operation, this resets it.
  void insist(Operation teardown, Errno outcome);

 private:
  friend Installed;

  Errno send(Operation operation, const void* context, const void* mask, size_t size);
  Errno send_at_once(Operation operation, const void* context, const void* mask, size_t size);
  void release(Operation operation);

  template <class Step>
  Errno in_turn(Operation operation, Step step);
  Errno give_up(Errno cause);

  // These need the lock.
  void fill(const void* context, const void* mask, size_t size);
  Result<u32> wait_until_idle();
  Result<u32> wait_for_event();
  Errno post(Operation operation, u64 in, u64 out);

  Bus& bus_;
  CommandQueue& commands_;
  DriverCounters& counters_;
  os::Mutex<Mailbox> lock_{"hnsx mailbox"};  // held for a whole operation; guards the next three
  DmaBlock buffer_;
  u16 token_ = 0;
  bool events_ = false;

  hnsx_completion done_;
  u32 last_event_ = 0;  // the token, above the status; one word, so that they cannot be mixed up
};

}  // namespace hnsx::driver
