// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "driver/objects/mpt_entry.hpp"

#include "driver/objects/hip08.hpp"

namespace hnsx::driver {

Errno MptEntry::reserve() {
  ASSIGN_OR_RETURN(key_, device_.keys.lease());
  ASSIGN_OR_RETURN(entry_, device_.mpts.acquire(index()));
  return Errno::Ok;
}

Errno MptEntry::install(const hw::Mpt& mpt) {
  withdraw();
  ASSIGN_OR_RETURN(context_, device_.mailbox.install(hw::MailboxOp::CreateMpt,
                                                     hw::MailboxOp::DestroyMpt, index(), mpt));
  return Errno::Ok;
}

void MptEntry::withdraw() {
  if (context_ && device_.hip08) device_.hip08->fence.pass();
  context_ = {};
}

}  // namespace hnsx::driver
