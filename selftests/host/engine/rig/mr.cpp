// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "rig/mr.hpp"

#include <cstring>

#include "queue/send_wqe.hpp"

namespace hnsx::test {

using namespace hw;

Mr::Mr(Device& device, u32 size, const Tweak<Mpt>& tweak)
    : device_(device),
      index_(device.new_object(MailboxOp::WriteMptBt0)),
      size_(size),
      pages_(kLeadIn + size) {
  Mpt mpt{};
  hr_reg_write(mpt, MPT_ST, MptState::Valid);
  hr_reg_write(mpt, MPT_LKEY, key());
  hr_reg_write(mpt, MPT_VA, kStart);
  hr_reg_write(mpt, MPT_LEN, size);
  hr_reg_write(mpt, MPT_PBL_HOP_NUM, 1);
  hr_reg_write(mpt, MPT_PBL_BA, pages_.table());
  hr_reg_write(mpt, MPT_PBL_SIZE, pages_.count());
  hr_reg_enable(mpt, MPT_LW_EN);
  hr_reg_enable(mpt, MPT_RR_EN);
  hr_reg_enable(mpt, MPT_RW_EN);
  hr_reg_enable(mpt, MPT_ATOMIC_EN);
  if (tweak) tweak(mpt);
  sim::require(device.mailbox(MailboxOp::CreateMpt, index_, &mpt), "an MR can be made");
}

void Mr::for_fast_registration(Mpt& mpt) {
  hr_reg_write(mpt, MPT_ST, MptState::Free);
  hr_reg_enable(mpt, MPT_FRE);
  hr_reg_enable(mpt, MPT_RA_EN);
  hr_reg_enable(mpt, MPT_L_INV_EN);
  hr_reg_enable(mpt, MPT_R_INV_EN);
}

SendWqe Mr::fast_registration(u32 new_key) const {
  SendWqe wqe = queue::begin_wqe(WqeOpcode::FastRegister, queue::kSendSignaled);
  queue::set_remote(wqe, kStart, new_key);
  hr_reg_write(wqe, FRMR_PBL_BA, pages_.table());
  hr_reg_write(wqe, FRMR_PBL_SIZE, pages_.count());
  hr_reg_write(wqe, FRMR_LEN, size_);
  hr_reg_enable(wqe, FRMR_LW);
  hr_reg_enable(wqe, FRMR_RW);
  return wqe;
}

Bytes Mr::read(u32 offset, u32 length) const {
  Bytes bytes(length);
  for (u32 done = 0, run = 0; done < length; done += run) {
    run = run_at(offset + done, length - done);
    std::memcpy(&bytes[done], at(offset + done), run);
  }
  return bytes;
}

void Mr::write(u32 offset, std::span<const u8> bytes) {
  for (u32 done = 0, run = 0; done < bytes.size(); done += run) {
    run = run_at(offset + done, bytes.size() - done);
    std::memcpy(at(offset + done), &bytes[done], run);
  }
}

bool Mr::untouched() const {
  static constexpr Page kZeroes;
  for (u32 page = 0; page < pages_.count(); page++)
    if (std::memcmp(pages_.at(page * kPageSize), &kZeroes, kPageSize) != 0) return false;
  return true;
}

}  // namespace hnsx::test
