// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The fields of a send WQE that say what to do. SendRing adds the payload and the owner bit.
#pragma once

#include "hw/wqe.hpp"

namespace hnsx::queue {

// The numbers that ibv_send_flags and ib_send_flags share.
inline constexpr u32 kSendFence = 1 << 0;
inline constexpr u32 kSendSignaled = 1 << 1;
inline constexpr u32 kSendSolicited = 1 << 2;
inline constexpr u32 kSendInline = 1 << 3;

constexpr hw::SendWqe begin_wqe(hw::WqeOpcode opcode, u32 send_flags) {
  hw::SendWqe wqe{};
  hr_reg_write(wqe, hw::WQE_OPCODE, opcode);
  hr_reg_write(wqe, hw::WQE_CQE, (send_flags & kSendSignaled) != 0);
  hr_reg_write(wqe, hw::WQE_SO, (send_flags & kSendFence) != 0);
  hr_reg_write(wqe, hw::WQE_SE, (send_flags & kSendSolicited) != 0);
  return wqe;
}

// Verbs passes immediate data in network byte order.
constexpr void set_immediate(hw::SendWqe& wqe, u32 big_endian) {
  hr_reg_write(wqe, hw::WQE_IMMTDATA, __builtin_bswap32(big_endian));
}

constexpr void set_remote(hw::SendWqe& wqe, u64 address, u32 rkey) {
  hr_reg_write(wqe, hw::RC_WQE_RKEY, rkey);
  hr_reg_write(wqe, hw::RC_WQE_VA, address);
}

constexpr void set_compare_swap(hw::SendWqe& wqe, u64 compare, u64 swap) {
  hr_reg_write(wqe, hw::RC_WQE_SWAP_ADD, swap);
  hr_reg_write(wqe, hw::RC_WQE_COMPARE, compare);
}

constexpr void set_fetch_add(hw::SendWqe& wqe, u64 addend) {
  hr_reg_write(wqe, hw::RC_WQE_SWAP_ADD, addend);
}

}  // namespace hnsx::queue
