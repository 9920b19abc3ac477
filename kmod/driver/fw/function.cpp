// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "driver/fw/function.hpp"

#include "driver/common/poll.hpp"
#include "driver/common/try.hpp"
#include "os/umem.h"

namespace hnsx::driver {
namespace {

using hw::Command;

constexpr u32 kCyclesPerMicrosecond = 1000;

// Clearing takes 100 ms for each of 249 functions, and may be restarted once.
constexpr u32 kClearTimeoutMs = 2 * 249 * 100;
constexpr u32 kClearPollIntervalUs = 20'000;

Errno set_global_parameters(CommandQueue& commands, bool hip08) {
  const u32 cycles = kCyclesPerMicrosecond / (hip08 ? hw::kHip08ClockFactor : 1);
  hw::GlobalParameters global{};
  hr_reg_write(global, hw::CFG_GLOBAL_PARAM_1US_CYCLES, cycles - 1);
  hr_reg_write(global, hw::CFG_GLOBAL_PARAM_UDP_PORT, kRoceUdpPort);
  return commands.write(Command::ConfigureGlobal, global);
}

// Lets the port's switch turn packets back to the function that sent them.
Errno allow_loopback(CommandQueue& commands, u32 function) {
  hw::SwitchParameters parameters{};
  hr_reg_enable(parameters, hw::VF_SWITCH_ROCEE_SEL);
  hr_reg_write(parameters, hw::VF_SWITCH_VF_ID, function);
  RETURN_IF_FAILED(commands.read(Command::SwitchParameters, parameters));
  hr_reg_enable(parameters, hw::VF_SWITCH_ALW_LPBK);
  hr_reg_clear(parameters, hw::VF_SWITCH_ALW_LCL_LPBK);
  hr_reg_enable(parameters, hw::VF_SWITCH_ALW_DST_OVRD);
  return commands.write(Command::SwitchParameters, parameters);
}

// Each function gets an equal run of each resource. A count of 0 takes away what it had.
Errno allot_resources(CommandQueue& commands, const Caps& caps, const CapsAnswers& all,
                      u32 function) {
  const auto allot = [&](auto& to, const auto& from, auto total, auto count, auto first) {
    const u32 share = hr_reg_read(from, total) / caps.functions;
    hr_reg_write(to, count, share);
    hr_reg_write(to, first, function * share);
  };
  hw::ResourcesA a{};
  hw::ResourcesB b{};
  const auto allot_a = [&](auto count, auto first) {
    allot(a, all.resources_a, count, count, first);
  };
  const auto allot_b = [&](auto count, auto first) {
    allot(b, all.resources_b, count, count, first);
  };
  hr_reg_write(a, hw::FUNC_RES_A_VF_ID, function);
  allot_a(hw::FUNC_RES_A_QPC_BT_NUM, hw::FUNC_RES_A_QPC_BT_IDX);
  allot_a(hw::FUNC_RES_A_SRQC_BT_NUM, hw::FUNC_RES_A_SRQC_BT_IDX);
  allot_a(hw::FUNC_RES_A_CQC_BT_NUM, hw::FUNC_RES_A_CQC_BT_IDX);
  allot_a(hw::FUNC_RES_A_MPT_BT_NUM, hw::FUNC_RES_A_MPT_BT_IDX);
  allot_a(hw::FUNC_RES_A_EQC_BT_NUM, hw::FUNC_RES_A_EQC_BT_IDX);
  allot_b(hw::FUNC_RES_B_SCCC_BT_NUM, hw::FUNC_RES_B_SCCC_BT_IDX);
  allot(b, all.resources_b, hw::FUNC_RES_B_QID_NUM, hw::FUNC_RES_V_QID_NUM, hw::FUNC_RES_B_QID_IDX);
  if (caps.hip08) {
    allot_b(hw::FUNC_RES_B_SGID_NUM, hw::FUNC_RES_B_SGID_IDX);
    allot_b(hw::FUNC_RES_B_SMAC_NUM, hw::FUNC_RES_B_SMAC_IDX);
  } else {
    allot(b, all.resources_b, hw::FUNC_RES_B_GMV_BT_NUM, hw::FUNC_RES_V_GMV_BT_NUM,
          hw::FUNC_RES_B_GMV_BT_IDX);
  }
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

// The physical function sets up the port for all.
Errno query_physical_function(const hnsx_bus& bus, CommandQueue& commands, CapsAnswers& in) {
  const bool hip08 = bus.revision == hw::kRevisionHip08;
  if (!hip08) RETURN_IF_FAILED(commands.read(Command::QueryFunctionInfo, in.function));
  RETURN_IF_FAILED(set_global_parameters(commands, hip08));
  for (u32 function = 0; function < in.functions(); function++)
    RETURN_IF_FAILED(allow_loopback(commands, function));
  RETURN_IF_FAILED(
      hip08 ? commands.read(Command::QueryCapabilities, in.a, in.b, in.c, in.d, in.e)
            : commands.read(Command::QueryCapabilities, in.a, in.b, in.c, in.d, in.e, in.f));
  if (bus.has_extensions) RETURN_IF_FAILED(commands.read(Command::QueryExtensions, in.extensions));
  RETURN_IF_FAILED(commands.read(Command::QueryPfResources, in.resources_a, in.resources_b));
  return commands.read(Command::QueryTimerResources, in.timers);
}

Errno query_virtual_function(CommandQueue& commands, CapsAnswers& in) {
  RETURN_IF_FAILED(commands.read(Command::QueryVfCapabilities, in.a, in.b, in.c, in.d, in.e, in.f));
  return commands.read(Command::QueryVfResources, in.resources_a, in.resources_b);
}

Errno clear_function(CommandQueue& commands, u32 function) {
  hw::FunctionClear request{};
  hr_reg_write(request, hw::FUNC_CLEAR_FUNC_ID, function);
  RETURN_IF_FAILED(commands.write(Command::FunctionClear, request));
  const auto cleared = [&]() -> Result<bool> {
    // Wait, or the "done" flag of an earlier clear might be taken for this one's.
    hnsx_sleep_us(2 * kClearPollIntervalUs);
    hw::FunctionClear progress = request;
    RETURN_IF_FAILED(commands.read(Command::FunctionClear, progress));
    return hr_reg_read(progress, hw::FUNC_CLEAR_RST_FUN_DONE);
  };
  return poll_until(cleared, kClearPollIntervalUs, kClearTimeoutMs);
}

}  // namespace

Result<Caps> configure_function(Bus& bus, CommandQueue& commands) {
  CapsAnswers in{};
  RETURN_IF_FAILED(commands.read(Command::QueryHardwareVersion, in.hardware));
  RETURN_IF_FAILED(commands.read(Command::QueryFirmwareVersion, in.firmware));
  RETURN_IF_FAILED(bus.raw().is_virtual_function
                       ? query_virtual_function(commands, in)
                       : query_physical_function(bus.raw(), commands, in));

  const Caps caps = decode_caps(in, bus.raw(), log2_ceil(hnsx_system_page_size()));
  if (!is_usable(caps)) {
    hnsx_log_error(bus.log(), "the device lacks RoCEv2, interrupts, GIDs or room for its contexts");
    return Errno::NoDevice;
  }
  for (u32 function = 0; !caps.virtual_function && function < caps.functions; function++)
    RETURN_IF_FAILED(allot_resources(commands, caps, in, function));
  RETURN_IF_FAILED(set_table_shapes(commands, caps));
  if (caps.hip08 || caps.virtual_function) return caps;
  RETURN_IF_FAILED(set_entry_size(commands, hw::SizedEntry::Qpc, caps.qpc));
  RETURN_IF_FAILED(set_entry_size(commands, hw::SizedEntry::Sccc, caps.sccc));
  return caps;
}

// The virtual functions go first: they use the physical one's link table.
Errno clear_functions(CommandQueue& commands, const Caps& caps) {
  for (u32 function = caps.functions - 1; function > 0; function--) {
    RETURN_IF_FAILED(clear_function(commands, function));
    RETURN_IF_FAILED(allot_resources(commands, caps, {}, function));
  }
  return clear_function(commands, 0);
}

}  // namespace hnsx::driver
