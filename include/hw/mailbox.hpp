// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The mailbox, which carries contexts and announces the HEM tables that hold them.
#pragma once

#include "hw/command.hpp"

namespace hnsx::hw {

inline constexpr u32 kMailboxSize = 4096;

// The tag names the object. WRITE_*_BTn takes, in place of a mailbox, the address of the level n
// table or chunk above that object; add n to the BT0 opcodes.
enum class MailboxOp : u8 {
  WriteQpcBt0 = 0x00,
  ReadQpcBt0 = 0x04,
  DestroyQpcBt0 = 0x08,
  CreateMpt = 0x0d,
  DestroyMpt = 0x0f,
  WriteCqcBt0 = 0x10,
  ReadCqcBt0 = 0x14,
  CreateCqc = 0x16,
  DestroyCqc = 0x17,
  DestroyCqcBt0 = 0x18,
  WriteMptBt0 = 0x20,
  WriteCqcTimerBt0 = 0x23,
  ReadMptBt0 = 0x24,
  ReadCqcTimerBt0 = 0x27,
  DestroyMptBt0 = 0x28,
  WriteSrqcBt0 = 0x30,
  WriteQpcTimerBt0 = 0x33,
  ReadSrqcBt0 = 0x34,
  ReadQpcTimerBt0 = 0x37,
  DestroySrqcBt0 = 0x38,
  ModifyQpc = 0x41,
  QueryQpc = 0x42,
  ModifyCqc = 0x52,
  QueryCqc = 0x53,
  QueryMpt = 0x62,
  CreateSrqc = 0x70,
  ModifySrqc = 0x72,
  QuerySrqc = 0x73,
  DestroySrqc = 0x74,
  CreateAeqc = 0x80,
  DestroyAeqc = 0x83,
  CreateCeqc = 0x90,
  DestroyCeqc = 0x93,
  ReadScccBt0 = 0xa4,
  WriteScccBt0 = 0xa5,
  // The engine's alone: see hw/counters.hpp and hw/failure_log.hpp.
  CreateCounterSet = 0xf0,
  QueryCounterSet = 0xf1,
  DestroyCounterSet = 0xf2,
  QueryFailures = 0xf3,
};

constexpr MailboxOp at_level(MailboxOp bt0, u32 level) {
  return static_cast<MailboxOp>(static_cast<u32>(bt0) + level);
}

// Every other status is a failure.
inline constexpr u32 kMailboxSuccess = 1;

struct MailboxPost : BodyWords {};
inline constexpr Field<MailboxPost, 63, 0> MB_IN_PARAM{};
inline constexpr Field<MailboxPost, 127, 64> MB_OUT_PARAM{};
inline constexpr Field<MailboxPost, 135, 128, MailboxOp> MB_CMD{};
inline constexpr Field<MailboxPost, 159, 136> MB_TAG{};
inline constexpr Field<MailboxPost, 175, 160> MB_TOKEN{};
inline constexpr Bit<MailboxPost, 176>
    MB_EVENT_EN{};  // also report the result by Event::MailboxDone

struct MailboxStatus : BodyWords {};
inline constexpr Field<MailboxStatus, 7, 0> MB_ST_COMPLETE{};
inline constexpr Bit<MailboxStatus, 31> MB_ST_HW_RUN{};

}  // namespace hnsx::hw
