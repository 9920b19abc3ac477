// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/testing/ecc_ram.hpp"

namespace hnsx::engine {

using namespace hw;

void EccRam::connect(EventQueue::Interrupt interrupt) {
  {
    const os::IrqSpinGuard guard(lock_);
    interrupt_ = interrupt;
  }
  tasklet_.wait();
}

void EccRam::raise() {
  EventQueue::Interrupt interrupt;
  {
    const os::IrqSpinGuard guard(lock_);
    interrupt = interrupt_;
  }
  if (interrupt.handler) interrupt.handler(interrupt.arg);
}

bool EccRam::flip(EccTable table) {
  if (static_cast<u32>(table) >= roots_.size() || roots_[static_cast<u32>(table)].address == 0)
    return false;
  flipped_ = table;
  tasklet_.schedule();
  return true;
}

EccError EccRam::report() const {
  EccError error{};
  if (!flipped_) return error;
  hr_reg_write(error, QUERY_RAM_ECC_1BIT_ERR, 1);
  hr_reg_write(error, QUERY_RAM_ECC_RES_TYPE, *flipped_);
  hr_reg_write(error, QUERY_RAM_ECC_TAG, roots_[static_cast<u32>(*flipped_)].tag);
  return error;
}

std::optional<bool> EccRam::see(const MailboxPost& post) {
  const MailboxOp op = hr_reg_read(post, MB_CMD);
  const u32 tag = hr_reg_read(post, MB_TAG);
  for (u32 kind = 0; kind < kRootAccess.size(); kind++) {
    const auto table = static_cast<EccTable>(kind);
    if (table == EccTable::Gmv) continue;
    if (op == kRootAccess[kind].write) write(table, {tag, hr_reg_read(post, MB_IN_PARAM)});
    if (op != kRootAccess[kind].read) continue;
    *translate<u64>(hr_reg_read(post, MB_OUT_PARAM)) = read(table, tag) >> kRootAccess[kind].shift;
    return true;
  }
  return {};
}

void EccRam::see(GmvPage& page, bool reads) {
  const u32 index = hr_reg_read(page, CFG_GMV_BT_IDX);
  if (reads)
    hr_reg_write(page, CFG_GMV_BT_BA, read(EccTable::Gmv, index));
  else if (index == 0)
    write(EccTable::Gmv, {index, hr_reg_read(page, CFG_GMV_BT_BA)});
}

u64 EccRam::read(EccTable table, u32 tag) const {
  const Root& root = roots_[static_cast<u32>(table)];
  return root.tag == tag ? root.address : 0;
}

void EccRam::write(EccTable table, Root root) {
  if (flipped_ != table)
    roots_[static_cast<u32>(table)] = root;
  else if (root.address != 0 && root.address == read(table, root.tag))
    flipped_.reset();
}

}  // namespace hnsx::engine
