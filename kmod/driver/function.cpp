// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "driver/function.hpp"

#include "driver/poll.hpp"
#include "driver/try.hpp"

namespace hnsx::driver {
namespace {

using hw::Command;

constexpr u32 kRoceUdpPort = 4791;
constexpr u32 kCyclesPerMicrosecond = 1000;

// Clearing takes 100 ms for each of 249 functions, and may be restarted once.
constexpr u32 kClearTimeoutMs = 2 * 249 * 100;
constexpr u32 kClearPollIntervalUs = 20'000;

Errno set_global_parameters(CommandQueue& commands) {
  hw::GlobalParameters global{};
  hr_reg_write(global, hw::CFG_GLOBAL_PARAM_1US_CYCLES, kCyclesPerMicrosecond - 1);
  hr_reg_write(global, hw::CFG_GLOBAL_PARAM_UDP_PORT, kRoceUdpPort);
  return commands.write(Command::ConfigureGlobal, global);
}

// Lets the port's switch turn packets back to this function.
Errno allow_loopback(CommandQueue& commands) {
  hw::SwitchParameters parameters{};
  hr_reg_enable(parameters, hw::VF_SWITCH_ROCEE_SEL);
  RETURN_IF_FAILED(commands.read(Command::SwitchParameters, parameters));
  hr_reg_enable(parameters, hw::VF_SWITCH_ALW_LPBK);
  hr_reg_clear(parameters, hw::VF_SWITCH_ALW_LCL_LPBK);
  hr_reg_enable(parameters, hw::VF_SWITCH_ALW_DST_OVRD);
  return commands.write(Command::SwitchParameters, parameters);
}

// The physical function is number 0, so its share of each resource starts at index 0.
Errno claim_resources(CommandQueue& commands, const CapsAnswers& all, u32 functions) {
  hw::ResourcesA a{};
  const auto claim = [&](auto field) {
    hr_reg_write(a, field, hr_reg_read(all.resources_a, field) / functions);
  };
  claim(hw::FUNC_RES_A_QPC_BT_NUM);
  claim(hw::FUNC_RES_A_SRQC_BT_NUM);
  claim(hw::FUNC_RES_A_CQC_BT_NUM);
  claim(hw::FUNC_RES_A_MPT_BT_NUM);
  claim(hw::FUNC_RES_A_EQC_BT_NUM);

  hw::ResourcesB b{};
  const auto share = [&](auto field) { return hr_reg_read(all.resources_b, field) / functions; };
  hr_reg_write(b, hw::FUNC_RES_V_QID_NUM, share(hw::FUNC_RES_B_QID_NUM));
  hr_reg_write(b, hw::FUNC_RES_B_SCCC_BT_NUM, share(hw::FUNC_RES_B_SCCC_BT_NUM));
  hr_reg_write(b, hw::FUNC_RES_V_GMV_BT_NUM, share(hw::FUNC_RES_B_GMV_BT_NUM));
  return commands.write(Command::AllocateResources, a, b);
}

Errno set_table_shapes(CommandQueue& commands, const Caps& caps) {
  hw::TableShapes shapes{};
  const auto set = [&](const HemShape& shape, auto table_size, auto chunk_size, auto hops) {
    hr_reg_write(shapes, table_size, HemShape::kTableShift - hw::kPageShift);
    hr_reg_write(shapes, chunk_size, shape.chunk_shift - hw::kPageShift);
    hr_reg_write(shapes, hops, shape.hops);
  };
  set(caps.qpc, hw::CFG_BT_ATTR_QPC_BA_PGSZ, hw::CFG_BT_ATTR_QPC_BUF_PGSZ,
      hw::CFG_BT_ATTR_QPC_HOPNUM);
  set(caps.srqc, hw::CFG_BT_ATTR_SRQC_BA_PGSZ, hw::CFG_BT_ATTR_SRQC_BUF_PGSZ,
      hw::CFG_BT_ATTR_SRQC_HOPNUM);
  set(caps.cqc, hw::CFG_BT_ATTR_CQC_BA_PGSZ, hw::CFG_BT_ATTR_CQC_BUF_PGSZ,
      hw::CFG_BT_ATTR_CQC_HOPNUM);
  set(caps.mpt, hw::CFG_BT_ATTR_MPT_BA_PGSZ, hw::CFG_BT_ATTR_MPT_BUF_PGSZ,
      hw::CFG_BT_ATTR_MPT_HOPNUM);
  set(caps.sccc, hw::CFG_BT_ATTR_SCCC_BA_PGSZ, hw::CFG_BT_ATTR_SCCC_BUF_PGSZ,
      hw::CFG_BT_ATTR_SCCC_HOPNUM);
  return commands.write(Command::ConfigureTableShapes, shapes);
}

Errno set_entry_size(CommandQueue& commands, hw::SizedEntry entry, const HemShape& shape) {
  hw::EntrySize size{};
  hr_reg_write(size, hw::CFG_HEM_ENTRY_SIZE_TYPE, entry);
  hr_reg_write(size, hw::CFG_HEM_ENTRY_SIZE_VALUE, shape.entry_size);
  return commands.write(Command::ConfigureEntrySize, size);
}

bool is_usable(const Caps& caps) {
  return caps.has(hw::Capability::RoceV2) && caps.ceqs > 0 && caps.gids > 0 &&
         caps.qpc.holds(caps.qps.count) && caps.cqc.holds(caps.cqs.count) &&
         caps.mpt.holds(caps.mpts.count) &&
         (!caps.has(hw::Capability::Srq) || caps.srqc.holds(caps.srqs.count)) &&
         (!caps.has(hw::Capability::QpFlowControl) || caps.sccc.holds(caps.qps.count));
}

}  // namespace

Result<Caps> configure_function(Bus& bus, CommandQueue& commands) {
  CapsAnswers in{};
  RETURN_IF_FAILED(commands.read(Command::QueryHardwareVersion, in.hardware));
  RETURN_IF_FAILED(commands.read(Command::QueryFirmwareVersion, in.firmware));
  RETURN_IF_FAILED(commands.read(Command::QueryFunctionInfo, in.function));
  RETURN_IF_FAILED(set_global_parameters(commands));
  RETURN_IF_FAILED(allow_loopback(commands));
  RETURN_IF_FAILED(commands.read(Command::QueryCapabilities, in.a, in.b, in.c, in.d, in.e, in.f));
  if (bus.raw().has_extensions)
    RETURN_IF_FAILED(commands.read(Command::QueryExtensions, in.extensions));
  RETURN_IF_FAILED(commands.read(Command::QueryPfResources, in.resources_a, in.resources_b));
  RETURN_IF_FAILED(commands.read(Command::QueryTimerResources, in.timers));

  const Caps caps = decode_caps(in, bus.raw().vectors);
  if (!is_usable(caps)) {
    hnsx_log_error(bus.log(), "the device lacks RoCEv2, interrupts, GIDs or room for its contexts");
    return Errno::NoDevice;
  }

  RETURN_IF_FAILED(claim_resources(commands, in, caps.functions));
  RETURN_IF_FAILED(set_table_shapes(commands, caps));
  RETURN_IF_FAILED(set_entry_size(commands, hw::SizedEntry::Qpc, caps.qpc));
  RETURN_IF_FAILED(set_entry_size(commands, hw::SizedEntry::Sccc, caps.sccc));
  return caps;
}

Errno clear_function(CommandQueue& commands) {
  RETURN_IF_FAILED(commands.write(Command::FunctionClear, hw::FunctionClear{}));
  const auto cleared = [&]() -> Result<bool> {
    // The flag of an earlier clear takes a while to drop.
    hnsx_sleep_us(2 * kClearPollIntervalUs);
    hw::FunctionClear progress{};
    RETURN_IF_FAILED(commands.read(Command::FunctionClear, progress));
    return hr_reg_read(progress, hw::FUNC_CLEAR_RST_FUN_DONE);
  };
  return poll_until(cleared, kClearPollIntervalUs, kClearTimeoutMs);
}

}  // namespace hnsx::driver
