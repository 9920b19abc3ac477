// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// hip09 keeps the roots of its tables in RAM with ECC. It corrects a flipped bit on each read, and
// raises the abnormal interrupt with no status, so that the driver writes the entry anew.
#pragma once

#include "hw/mailbox.hpp"
#include "hw/mtt.hpp"

namespace hnsx::hw {

enum class EccTable : u32 { Qpc, Cqc, Mpt, Srqc, Gmv, QpcTimer, CqcTimer, Sccc };

struct EccError : BodyWords {};
inline constexpr Field<EccError, 31, 0> QUERY_RAM_ECC_1BIT_ERR{};
inline constexpr Field<EccError, 63, 32, EccTable> QUERY_RAM_ECC_RES_TYPE{};
inline constexpr Field<EccError, 95, 64> QUERY_RAM_ECC_TAG{};

// A read leaves the root's address in the mailbox, less its low `shift` bits.
struct RootAccess {
  MailboxOp read;
  MailboxOp write;
  u32 shift;
};

// By EccTable. The GMV's roots go by Command::ConfigureGmvPage instead.
inline constexpr std::array<RootAccess, 8> kRootAccess{{
    {MailboxOp::ReadQpcBt0, MailboxOp::WriteQpcBt0, kPageShift},
    {MailboxOp::ReadCqcBt0, MailboxOp::WriteCqcBt0, kPageShift},
    {MailboxOp::ReadMptBt0, MailboxOp::WriteMptBt0, kPageShift},
    {MailboxOp::ReadSrqcBt0, MailboxOp::WriteSrqcBt0, kPageShift},
    {},
    {MailboxOp::ReadQpcTimerBt0, MailboxOp::WriteQpcTimerBt0, 0},
    {MailboxOp::ReadCqcTimerBt0, MailboxOp::WriteCqcTimerBt0, 0},
    {MailboxOp::ReadScccBt0, MailboxOp::WriteScccBt0, 0},
}};

}  // namespace hnsx::hw
