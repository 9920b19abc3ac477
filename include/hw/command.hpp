// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The command queue: descriptors, opcodes, and the bodies of the set-up commands.
#pragma once

#include "hw/field.hpp"

namespace hnsx::hw {

// The device answers in place. Fields of a body count from the body, not from the descriptor.
struct CommandHeader : Words<8> {};
struct CommandBody : Words<24> {};

struct CommandDescriptor {
  CommandHeader header;
  CommandBody body;
};

// Each command has a body type of its own, so that its fields fit no other; std::bit_cast converts.
using BodyWords = Words<sizeof(CommandBody)>;

enum class Command : u16 {
  QueryFirmwareVersion = 0x0001,
  SwitchParameters = 0x1033,
  // See hw/congestion.hpp.
  DcqcnParameters = 0x1a80,
  LdcpParameters = 0x1a81,
  Hc3Parameters = 0x1a82,
  DipParameters = 0x1a83,
  QueryHardwareVersion = 0x8000,
  ConfigureGlobal = 0x8001,
  QueryCounters = 0x8206,
  QueryPfResources = 0x8400,
  AllocateResources = 0x8401,
  ConfigureLinkTable = 0x8403,
  QueryTimerResources = 0x8406,
  QueryFunctionInfo = 0x8407,
  QueryCapabilities = 0x8408,
  ConfigureEntrySize = 0x8409,
  QueryVfCapabilities = 0x8410,
  ConfigureSgid = 0x8500,
  ConfigureSmac = 0x8501,
  PostMailbox = 0x8504,
  QueryMailboxStatus = 0x8505,
  ConfigureTableShapes = 0x8506,
  FunctionClear = 0x8508,
  ClearSccc = 0x8509,
  QueryScccCleared = 0x850a,
  ResetScccCleared = 0x850b,
  ClearExtendedDoorbells = 0x850d,
  QueryVfResources = 0x850e,
  ConfigureGmvEntry = 0x850f,
  ConfigureGmvPage = 0x8510,
  SyncMailbox = 0x8511,  // as PostMailbox, but done on return
  QueryEccError = 0x8513,
  // The engine's alone: see hw/extensions.hpp.
  QueryExtensions = 0x8f00,
  ConfigureHome = 0x8f02,
  QueryClock = 0x8f03,
};

enum class CommandStatus : u16 {
  Success = 0,
  NotAuthorised = 1,
  Unknown = 2,
  BadChain = 4,
  BadParameter = 6,
  Timeout = 8,
};

inline constexpr Field<CommandHeader, 15, 0, Command> CMD_OPCODE{};
inline constexpr Bit<CommandHeader, 16> CMD_FLAG_IN{};
inline constexpr Bit<CommandHeader, 18>
    CMD_FLAG_NEXT{};  // the command goes on in the next descriptor
inline constexpr Bit<CommandHeader, 19> CMD_FLAG_WR{};  // despite its name: the command reads
inline constexpr Field<CommandHeader, 47, 32, CommandStatus> CMD_RETVAL{};

struct HardwareVersion : BodyWords {};
inline constexpr Field<HardwareVersion, 31, 16> VERSION_HW_VERSION{};

struct FirmwareVersion : BodyWords {};
inline constexpr Field<FirmwareVersion, 31, 0> VERSION_FW_VER{};

struct FunctionInfo : BodyWords {};
inline constexpr Field<FunctionInfo, 31, 0> FUNC_INFO_OWN_FUNC_NUM{};
inline constexpr Field<FunctionInfo, 63, 32> FUNC_INFO_OWN_MAC_ID{};

struct FunctionClear : BodyWords {};
inline constexpr Field<FunctionClear, 31, 0> FUNC_CLEAR_FUNC_ID{};
inline constexpr Bit<FunctionClear, 32> FUNC_CLEAR_RST_FUN_DONE{};

struct GlobalParameters : BodyWords {};
inline constexpr Field<GlobalParameters, 9, 0> CFG_GLOBAL_PARAM_1US_CYCLES{};
inline constexpr Field<GlobalParameters, 31, 16> CFG_GLOBAL_PARAM_UDP_PORT{};

struct SwitchParameters : BodyWords {};
inline constexpr Bit<SwitchParameters, 0> VF_SWITCH_ROCEE_SEL{};
inline constexpr Field<SwitchParameters, 42, 35> VF_SWITCH_VF_ID{};
inline constexpr Bit<SwitchParameters, 65> VF_SWITCH_ALW_LPBK{};
inline constexpr Bit<SwitchParameters, 66> VF_SWITCH_ALW_LCL_LPBK{};
inline constexpr Bit<SwitchParameters, 67> VF_SWITCH_ALW_DST_OVRD{};

struct ResourcesA : BodyWords {};
inline constexpr Field<ResourcesA, 7, 0> FUNC_RES_A_VF_ID{};
inline constexpr Field<ResourcesA, 42, 32> FUNC_RES_A_QPC_BT_IDX{};
inline constexpr Field<ResourcesA, 59, 48> FUNC_RES_A_QPC_BT_NUM{};
inline constexpr Field<ResourcesA, 72, 64> FUNC_RES_A_SRQC_BT_IDX{};
inline constexpr Field<ResourcesA, 89, 80> FUNC_RES_A_SRQC_BT_NUM{};
inline constexpr Field<ResourcesA, 104, 96> FUNC_RES_A_CQC_BT_IDX{};
inline constexpr Field<ResourcesA, 121, 112> FUNC_RES_A_CQC_BT_NUM{};
inline constexpr Field<ResourcesA, 136, 128> FUNC_RES_A_MPT_BT_IDX{};
inline constexpr Field<ResourcesA, 153, 144> FUNC_RES_A_MPT_BT_NUM{};
inline constexpr Field<ResourcesA, 168, 160> FUNC_RES_A_EQC_BT_IDX{};
inline constexpr Field<ResourcesA, 185, 176> FUNC_RES_A_EQC_BT_NUM{};

// The V fields are those of one function: in its own answer, and in the command that allots them.
struct ResourcesB : BodyWords {};
inline constexpr Field<ResourcesB, 39, 32> FUNC_RES_B_SMAC_IDX{};
inline constexpr Field<ResourcesB, 48, 40> FUNC_RES_B_SMAC_NUM{};
inline constexpr Field<ResourcesB, 71, 64> FUNC_RES_B_SGID_IDX{};
inline constexpr Field<ResourcesB, 80, 72> FUNC_RES_B_SGID_NUM{};
inline constexpr Field<ResourcesB, 105, 96> FUNC_RES_B_QID_IDX{};
inline constexpr Field<ResourcesB, 122, 112> FUNC_RES_B_QID_NUM{};
inline constexpr Field<ResourcesB, 115, 112> FUNC_RES_V_QID_NUM{};
inline constexpr Field<ResourcesB, 136, 128> FUNC_RES_B_SCCC_BT_IDX{};
inline constexpr Field<ResourcesB, 145, 137> FUNC_RES_B_SCCC_BT_NUM{};
inline constexpr Field<ResourcesB, 167, 160> FUNC_RES_B_GMV_BT_IDX{};
inline constexpr Field<ResourcesB, 176, 168> FUNC_RES_B_GMV_BT_NUM{};
inline constexpr Field<ResourcesB, 184, 176> FUNC_RES_V_GMV_BT_NUM{};

struct TimerResources : BodyWords {};
inline constexpr Field<TimerResources, 60, 48> PF_TIMER_RES_QPC_ITEM_NUM{};
inline constexpr Field<TimerResources, 91, 80> PF_TIMER_RES_CQC_ITEM_NUM{};

struct TableShapes : BodyWords {};
inline constexpr Field<TableShapes, 3, 0> CFG_BT_ATTR_QPC_BA_PGSZ{};
inline constexpr Field<TableShapes, 7, 4> CFG_BT_ATTR_QPC_BUF_PGSZ{};
inline constexpr Field<TableShapes, 9, 8> CFG_BT_ATTR_QPC_HOPNUM{};
inline constexpr Field<TableShapes, 35, 32> CFG_BT_ATTR_SRQC_BA_PGSZ{};
inline constexpr Field<TableShapes, 39, 36> CFG_BT_ATTR_SRQC_BUF_PGSZ{};
inline constexpr Field<TableShapes, 41, 40> CFG_BT_ATTR_SRQC_HOPNUM{};
inline constexpr Field<TableShapes, 67, 64> CFG_BT_ATTR_CQC_BA_PGSZ{};
inline constexpr Field<TableShapes, 71, 68> CFG_BT_ATTR_CQC_BUF_PGSZ{};
inline constexpr Field<TableShapes, 73, 72> CFG_BT_ATTR_CQC_HOPNUM{};
inline constexpr Field<TableShapes, 99, 96> CFG_BT_ATTR_MPT_BA_PGSZ{};
inline constexpr Field<TableShapes, 103, 100> CFG_BT_ATTR_MPT_BUF_PGSZ{};
inline constexpr Field<TableShapes, 105, 104> CFG_BT_ATTR_MPT_HOPNUM{};
inline constexpr Field<TableShapes, 131, 128> CFG_BT_ATTR_SCCC_BA_PGSZ{};
inline constexpr Field<TableShapes, 135, 132> CFG_BT_ATTR_SCCC_BUF_PGSZ{};
inline constexpr Field<TableShapes, 137, 136> CFG_BT_ATTR_SCCC_HOPNUM{};

// hip08 keeps a QP's congestion state until it is told to clear it.
struct ScccClear : BodyWords {};
inline constexpr Field<ScccClear, 31, 0> SCCC_CLR_QPN{};
struct ScccCleared : BodyWords {};
inline constexpr Field<ScccCleared, 31, 0> SCCC_CLR_DONE{};

enum class SizedEntry : u32 { Qpc = 1, Sccc = 2 };

struct EntrySize : BodyWords {};
inline constexpr Field<EntrySize, 31, 0, SizedEntry> CFG_HEM_ENTRY_SIZE_TYPE{};
inline constexpr Field<EntrySize, 191, 160> CFG_HEM_ENTRY_SIZE_VALUE{};

// The link table is an array of these, one for each of its pages.
struct LinkEntry : Words<8> {};
inline constexpr Address<LinkEntry, 51, 0> LINK_ENTRY_BA{};
inline constexpr Field<LinkEntry, 63, 52> LINK_ENTRY_NEXT{};

struct LinkTableA : BodyWords {};
inline constexpr Field<LinkTableA, 63, 0> CFG_LLM_A_BA{};
inline constexpr Field<LinkTableA, 76, 64> CFG_LLM_A_DEPTH{};
inline constexpr Field<LinkTableA, 83, 80> CFG_LLM_A_PGSZ{};
inline constexpr Bit<LinkTableA, 84> CFG_LLM_A_INIT_EN{};
inline constexpr Address<LinkTableA, 147, 96> CFG_LLM_A_HEAD_BA{};
inline constexpr Field<LinkTableA, 159, 148> CFG_LLM_A_HEAD_NXTPTR{};
inline constexpr Field<LinkTableA, 171, 160> CFG_LLM_A_HEAD_PTR{};

struct LinkTableB : BodyWords {};
inline constexpr Address<LinkTableB, 51, 0> CFG_LLM_B_TAIL_BA{};
inline constexpr Field<LinkTableB, 75, 64> CFG_LLM_B_TAIL_PTR{};

}  // namespace hnsx::hw
