// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The command queue. Every command, teardown included, is finished when its register write returns.
#pragma once

#include "engine/control/contexts.hpp"
#include "hw/gmv.hpp"

namespace hnsx::engine {

class CommandQueue : os::NonMovable {
 public:
  CommandQueue(DeviceState& device, Contexts& contexts) : device_(device), contexts_(contexts) {}

  u32 read(u32 offset);
  void write(u32 offset, u32 value);

  // See engine.h.
  void wipe();
  void fail(u32 nth);
  void stall();

 private:
  static constexpr u32 kLongestChain = 8;

  void run_chain_locked();
  hw::CommandStatus execute_locked(const hw::CommandHeader& header,
                                   std::span<hw::CommandBody> bodies);
  bool run_mailbox_locked(const hw::MailboxPost& post);
  hw::CommandStatus post_mailbox_locked(const hw::MailboxPost& post);
  hw::CommandStatus read_mailbox_status_locked(hw::CommandBody& body);
  hw::CommandStatus set_gid_locked(std::span<const hw::CommandBody> bodies);
  hw::CommandStatus set_sgid_locked(const hw::SgidEntry& entry);
  hw::CommandStatus configure_global_locked(const hw::GlobalParameters& parameters);
  hw::CommandStatus read_counter(hw::CommandBody& body) const;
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
  u32 mailboxes_until_failure_ = 0;
  bool stalled_ = false;
};

}  // namespace hnsx::engine
