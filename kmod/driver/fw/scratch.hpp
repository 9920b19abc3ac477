// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Memory that the device keeps for its own use, from bring-up until the function is cleared.
#pragma once

#include "driver/fw/caps.hpp"
#include "driver/fw/mailbox.hpp"
#include "os/vector.hpp"

namespace hnsx::driver {

class Scratch : os::NonMovable {
 public:
  Scratch(Bus& bus, CommandQueue& commands, Mailbox& mailbox)
      : bus_(bus), commands_(commands), mailbox_(mailbox) {}

  Errno lend(const Caps& caps);

 private:
  Result<DmaSpan> add_block(size_t size);
  Errno lend_gmv_pages(u32 pages);
  Errno lend_timer_pages(hw::MailboxOp op, u32 pages);
  Errno lend_link_table(u32 pages, u32 page_shift);

  Bus& bus_;
  CommandQueue& commands_;
  Mailbox& mailbox_;
  os::Vector<DmaBlock> blocks_;
};

}  // namespace hnsx::driver
