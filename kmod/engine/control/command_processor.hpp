// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The device's side of the command queue. Every command, teardown included, is finished when its
// register write returns.
#pragma once

#include "engine/control/contexts.hpp"

namespace hnsx::engine {

// Sees each command before the engine does. Only engine/testing has one. Under the command lock.
class CommandHook : os::NonMovable {
 public:
  virtual ~CommandHook() = default;

  // While this holds, commands stay in the queue.
  virtual bool is_stalled() const = 0;
  // Gives a status if it has answered the command itself.
  virtual std::optional<hw::CommandStatus> intercept(const hw::CommandHeader& header,
                                                     std::span<hw::CommandBody> bodies) = 0;
  // In place of Contexts::execute(). `at_once` says that it came by Command::SyncMailbox.
  virtual bool run_mailbox(const hw::MailboxPost& post, bool at_once) = 0;
  virtual void on_reset() = 0;
  // Not under the lock. An empty one disconnects.
  virtual void connect_abnormal(EventQueue::Interrupt interrupt) = 0;

  // A virtual destructor needs one, though os::Box frees the memory itself.
  static void operator delete(void* memory) { hnsx_free(memory); }
};

class CommandProcessor : os::NonMovable {
 public:
  CommandProcessor(DeviceState& device, Contexts& contexts)
      : device_(device), contexts_(contexts) {}

  u32 read(u32 offset);
  void write(u32 offset, u32 value);

  // See engine.h.
  void wipe();

  os::Box<CommandHook> hook;  // null, or set before the first command

 private:
  static constexpr u32 kLongestChain = 8;

  void run_chain_locked();
  hw::CommandStatus execute_locked(const hw::CommandHeader& header,
                                   std::span<hw::CommandBody> bodies);
  bool run_mailbox_locked(const hw::MailboxPost& post, bool at_once);
  hw::CommandStatus post_mailbox_locked(const hw::MailboxPost& post);
  hw::CommandStatus read_mailbox_status_locked(hw::CommandBody& body);
  hw::CommandStatus set_gid_locked(std::span<const hw::CommandBody> bodies);
  hw::CommandStatus read_port_counters(std::span<hw::CommandBody> bodies) const;
  void clear_function_locked();

  DeviceState& device_;
  Contexts& contexts_;

  // Under the command lock, as is every change to contexts and GIDs.
  u32 base_low_ = 0;
  u32 base_high_ = 0;
  u32 depth_ = 0;
  u32 producer_ = 0;
  u32 consumer_ = 0;
  u32 mailbox_status_ = 0;
};

}  // namespace hnsx::engine
