// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Each value has its source beside it:
//   [defaults]  set_default_caps() in Linux 6.1's hns, and the constants that it names
//   [older]     hns_roce_hw_v2.h of the kernels that did not yet ask firmware, up to Linux 5.12
//   [driver]    hns of Linux 7.2 uses it on that revision; which firmware reports it is not public
//   [seed]      the DCA patches of the card's maker
//   [ours]      no card is known to report it, but the imitation cannot work without it
// What is not set here is the same in [defaults] and in the engine.
#include "engine/testing/card_limits.hpp"

#include "engine/control/capabilities.hpp"
#include "hw/cqe.hpp"

namespace hnsx::engine {

using namespace hw;

namespace {

constexpr u32 kSges = 64;             // [defaults]
constexpr u32 kHip08Inline = 32;      // [defaults]
constexpr u32 kHip09Inline = 1024;    // [defaults]
constexpr u32 kLogCardCqDepth = 22;   // [defaults]
constexpr u32 kLogCardSrqs = 20;      // [defaults]
constexpr u32 kHip08Version = 0x100;  // [driver]

u32 flags_of(const hnsx_imitation& card) {
  using enum Capability;
  u32 flags = bits_of(Reregistration, RoceV2, CqRecordDoorbell, QpRecordDoorbell, Atomic, Windows,
                      Srq, FastRegistration, QpFlowControl);  // [defaults]
  // [ours] The value of a user's doorbell may be lost, so it needs owner bits and records.
  flags |= bits_of(OwnerDoorbell, SrqRecordDoorbell);
  if (card.hip08) return flags;
  flags |= bits_of(Stash, DirectWqe, Xrc);                          // [defaults]
  flags |= bits_of(RqInline, CqeInline);                            // [driver]
  flags |= bits_of(Dca);                                            // [seed]
  return flags | (card.limited_banks ? bits_of(LimitedBanks) : 0);  // [driver]
}

CommandStatus report_capabilities(const hnsx_imitation& card, const hnsx_engine_settings& settings,
                                  bool is_virtual, u32 ceq_count, std::span<CommandBody> bodies) {
  Capabilities caps(settings, ceq_count);
  const auto objects = [&](u32 log) {
    return settings.log_objects < kLogQps && settings.log_objects != 0
               ? std::min(settings.log_objects, log)
               : log;
  };
  caps.set_flags(flags_of(card));
  hr_reg_write(caps.a, PF_CAPS_A_LOCAL_CA_ACK_DELAY, 0);  // [defaults]
  hr_reg_write(caps.a, PF_CAPS_A_MAX_SQ_SG, kSges);
  hr_reg_write(caps.a, PF_CAPS_A_MAX_RQ_SG, kSges);
  hr_reg_write(caps.a, PF_CAPS_A_MAX_SRQ_SGES, kSges);
  hr_reg_write(caps.a, PF_CAPS_A_MAX_SQ_INLINE, card.hip08 ? kHip08Inline : kHip09Inline);
  hr_reg_write(caps.b, PF_CAPS_B_IRRL_ENTRY_SZ, 64);                       // [defaults]
  hr_reg_write(caps.c, PF_CAPS_C_NUM_QPS, objects(is_virtual ? 12 : 20));  // [defaults], [older]
  hr_reg_write(caps.c, PF_CAPS_C_NUM_PDS, objects(24));                    // [defaults]
  hr_reg_write(caps.c, PF_CAPS_C_NUM_XRCDS, objects(24));                  // [defaults]
  hr_reg_write(caps.c, PF_CAPS_C_CQ_DEPTH, kLogCardCqDepth);
  hr_reg_write(caps.c, PF_CAPS_C_MAX_ORD, 128);  // [defaults]; the engine sends 16 at a time
  hr_reg_write(caps.c, PF_CAPS_C_MAX_GID, 16);   // [defaults]
  hr_reg_write(caps.d, PF_CAPS_D_NUM_SRQS, objects(kLogCardSrqs));
  hr_reg_write(caps.d, PF_CAPS_D_NUM_UARS, 8);       // [defaults]
  hr_reg_write(caps.d, PF_CAPS_D_SQWQE_HOP_NUM, 2);  // [defaults]
  hr_reg_write(caps.d, PF_CAPS_D_RQWQE_HOP_NUM, 2);  // [defaults]
  // [driver] hip09 reports hip08's sizes too, and is then told to use larger ones.
  hr_reg_write(caps.a, PF_CAPS_A_CQE_SZ, sizeof(Cqe));
  hr_reg_write(caps.b, PF_CAPS_B_SCCC_SZ, 32);
  hr_reg_write(caps.b, PF_CAPS_B_QPC_SZ, kQpcBaseSize);
  if (card.hip08) return answer(bodies, caps.a, caps.b, caps.c, caps.d, caps.e);

  hr_reg_write(caps.d, PF_CAPS_D_CONG_CAP, PF_CAPS_D_CONG_CAP.max);  // [driver]
  hr_reg_write(caps.d, PF_CAPS_D_DEFAULT_ALG, static_cast<Congestion>(card.default_congestion));
  return answer(bodies, caps.a, caps.b, caps.c, caps.d, caps.e, CapsF{});
}

// All [older].
CommandStatus report_resources(const hnsx_imitation& card, bool is_virtual,
                               std::span<CommandBody> bodies) {
  ResourcesA a{};
  hr_reg_write(a, FUNC_RES_A_QPC_BT_NUM, 256);
  hr_reg_write(a, FUNC_RES_A_SRQC_BT_NUM, 64);
  hr_reg_write(a, FUNC_RES_A_CQC_BT_NUM, 64);
  hr_reg_write(a, FUNC_RES_A_MPT_BT_NUM, 64);
  hr_reg_write(a, FUNC_RES_A_EQC_BT_NUM, 64);
  ResourcesB b{};
  hr_reg_write(b, FUNC_RES_B_QID_NUM, 8);
  hr_reg_write(b, FUNC_RES_B_SCCC_BT_NUM, 64);
  if (card.hip08) {
    hr_reg_write(b, FUNC_RES_B_SGID_NUM, 32);
    hr_reg_write(b, FUNC_RES_B_SMAC_NUM, 32);
  } else if (is_virtual) {
    hr_reg_write(b, FUNC_RES_V_GMV_BT_NUM, 256);
  } else {
    hr_reg_write(b, FUNC_RES_B_GMV_BT_NUM, 256);
  }
  return answer(bodies, a, b);
}

TimerResources card_timer_resources() {
  TimerResources timers{};
  hr_reg_write(timers, PF_TIMER_RES_QPC_ITEM_NUM, 256);  // [defaults]
  hr_reg_write(timers, PF_TIMER_RES_CQC_ITEM_NUM, 256);  // [defaults]
  return timers;
}

}  // namespace

Traits traits_of(const hnsx_imitation& card) {
  return {
      .wqes = {.inline_bytes = static_cast<u16>(card.hip08 ? kHip08Inline : kHip09Inline),
               .sges = kSges,
               .any_opcode = false},
      .log_srqs = kLogCardSrqs,
      .log_cq_depth = kLogCardCqDepth,
      .qpc_size = card.hip08 ? kQpcBaseSize : u32{sizeof(Qpc)},
      .wide_entries = !card.hip08,
      .atomic_commands = card.atomic_commands,
      .checks_whole_sges = true,
      .keeps_cqs_armed = true,
      .needs_read_tables = true,
      .reports_shortage = false,
  };
}

std::optional<CommandStatus> describe_card(const hnsx_imitation& card,
                                           const hnsx_engine_settings& settings, Command command,
                                           u32 ceq_count, std::span<CommandBody> bodies) {
  switch (command) {
    case Command::QueryHardwareVersion:
      if (!card.hip08) return {};
      return answer(bodies, only(VERSION_HW_VERSION, kHip08Version));
    case Command::QueryCapabilities:
    case Command::QueryVfCapabilities:
      return report_capabilities(card, settings, command == Command::QueryVfCapabilities, ceq_count,
                                 bodies);
    case Command::QueryPfResources:
    case Command::QueryVfResources:
      return report_resources(card, command == Command::QueryVfResources, bodies);
    case Command::QueryTimerResources:
      return answer(bodies, card_timer_resources());
    default:
      return {};
  }
}

}  // namespace hnsx::engine
