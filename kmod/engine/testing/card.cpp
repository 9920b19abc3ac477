// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/testing/card.hpp"

#include "engine/control/capabilities.hpp"

namespace hnsx::engine {

using namespace hw;

namespace {

constexpr u32 kHuaweiVendorId = 0x19e5;
constexpr u32 kHip08Version = 0x100;
constexpr u32 kHip08Gids = 32;
constexpr u32 kHip08ScccSize = 32;
constexpr u32 kRingHops = 2;

}  // namespace

Traits ImitatedCard::traits_of(const hnsx_imitation& imitation) {
  return {
      .qpc_size = imitation.hip08 ? kQpcBaseSize : u32{sizeof(Qpc)},
      .wide_entries = !imitation.hip08,
      .atomic_commands = imitation.atomic_commands,
      .checks_whole_sges = true,
      .keeps_cqs_armed = true,
      .reports_shortage = false,
  };
}

std::optional<CommandStatus> ImitatedCard::execute(Command command, std::span<CommandBody> bodies) {
  if (hip08_)
    if (const auto status = execute_on_hip08(command, bodies)) return status;

  switch (command) {
    case Command::QueryHardwareVersion: {
      HardwareVersion version = hardware_version();
      hr_reg_write(version, VERSION_VENDOR_ID, kHuaweiVendorId);
      if (hip08_) hr_reg_write(version, VERSION_HW_VERSION, kHip08Version);
      return answer(bodies, version);
    }
    case Command::QueryCapabilities:
    case Command::QueryVfCapabilities:
      return report_capabilities(bodies);
    case Command::QueryExtensions:
    case Command::QueryEngineCounters:
    case Command::ConfigureHome:
      return CommandStatus::Unknown;
    default:
      return {};
  }
}

std::optional<CommandStatus> ImitatedCard::execute_on_hip08(Command command,
                                                            std::span<CommandBody> bodies) {
  const CommandBody& body = bodies.front();
  switch (command) {
    case Command::ConfigureSgid: {
      const auto entry = std::bit_cast<SgidEntry>(body);
      const Gid gid = usable_gid(hr_reg_read(entry, CFG_SGID_TB_VF_SGID),
                                 hr_reg_read(entry, CFG_SGID_TB_VF_SGID_TYPE));
      return status_if(engine_.state().gids.set(hr_reg_read(entry, CFG_SGID_TB_TABLE_IDX), gid,
                                                OwnAddress::kAnyVlan));
    }
    case Command::ConfigureSmac:  // the netdev supplies it
      return CommandStatus::Success;
    case Command::ConfigureGlobal:
      engine_.contexts().set_fast_clock(
          hr_reg_read(std::bit_cast<GlobalParameters>(body), CFG_GLOBAL_PARAM_1US_CYCLES) == 0);
      return {};
    case Command::QueryPfResources: {
      ResourcesB second = resources_b();
      hr_reg_write(second, FUNC_RES_B_SGID_NUM, kHip08Gids);
      hr_reg_write(second, FUNC_RES_B_SMAC_NUM, 1);
      return answer(bodies, resources_a(engine_.contexts().ceq_count()), second);
    }
    case Command::ResetScccCleared:
    case Command::ClearSccc:
      return CommandStatus::Success;
    case Command::QueryScccCleared:
      return answer(bodies.first(1), only(SCCC_CLR_DONE, 1));
    // These came with hip09.
    case Command::QueryFunctionInfo:
    case Command::QueryVfCapabilities:
    case Command::QueryVfResources:
    case Command::QueryCounters:
    case Command::ConfigureEntrySize:
    case Command::ConfigureGmvPage:
    case Command::ConfigureGmvEntry:
    case Command::SyncMailbox:
      return CommandStatus::Unknown;
    default:
      return {};
  }
}

CommandStatus ImitatedCard::report_capabilities(std::span<CommandBody> bodies) const {
  Capabilities caps(engine_.state().settings, engine_.contexts().ceq_count());
  caps.set_flags(Capabilities::kCommonFlags |
                 bits_of(Capability::QpFlowControl, Capability::OwnerDoorbell) |
                 (hip08_ ? 0 : bits_of(Capability::Stash, Capability::Xrc)));
  hr_reg_write(caps.b, PF_CAPS_B_PBL_HOP_NUM, kRingHops);
  hr_reg_write(caps.d, PF_CAPS_D_RQWQE_HOP_NUM, kRingHops);
  hr_reg_write(caps.d, PF_CAPS_D_SQWQE_HOP_NUM, kRingHops);
  if (!hip08_) return answer(bodies, caps.a, caps.b, caps.c, caps.d, caps.e, CapsF{});

  hr_reg_write(caps.a, PF_CAPS_A_CQE_SZ, sizeof(Cqe));
  hr_reg_write(caps.b, PF_CAPS_B_SCCC_SZ, kHip08ScccSize);
  hr_reg_write(caps.b, PF_CAPS_B_QPC_SZ, kQpcBaseSize);
  hr_reg_write(caps.c, PF_CAPS_C_MAX_GID, kHip08Gids);
  return answer(bodies, caps.a, caps.b, caps.c, caps.d, caps.e);
}

}  // namespace hnsx::engine
