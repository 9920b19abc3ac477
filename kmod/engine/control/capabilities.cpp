// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/control/capabilities.hpp"

#include "engine/common/limits.hpp"
#include "engine/control/hem_table.hpp"
#include "hw/atomics.hpp"
#include "hw/cqc.hpp"
#include "hw/extensions.hpp"
#include "hw/gmv.hpp"
#include "hw/mpt.hpp"
#include "hw/qp_layout.hpp"
#include "hw/srqc.hpp"

namespace hnsx::engine {

using namespace hw;

namespace {

constexpr u32 kHip09Version = 0x130;
constexpr u32 kScccRoots = 64;
constexpr u32 kFlatChunkShift = 18;

constexpr u32 kExtensions = bits_of(
    Extension::DoorbellSlots, Extension::LocalInvalidate, Extension::RoceV2Only,
    Extension::EngineCounters, Extension::DcaParts, Extension::AnyBank, Extension::Integrity,
    Extension::Uc, Extension::Multicast, Extension::ResizeCq, Extension::AtomicWrite,
    Extension::WindowCount, Extension::FinalReset, Extension::HostNetwork,
    Extension::ExactReadDepth, Extension::EmptyRegion, Extension::OnDemand,
    Extension::MappedBuffers, Extension::Flush, Extension::ResizeSrq, Extension::SendStates,
    Extension::ZeroBased, Extension::Timestamps, Extension::IgnoreOverrun, Extension::ShortTables,
    Extension::Reasons, Extension::NoReadTables);

u32 log_objects(const hnsx_engine_settings& settings, u32 most) {
  return settings.log_objects != 0 ? std::min(settings.log_objects, most) : most;
}

CapsA caps_a() {
  CapsA caps{};
  hr_reg_write(caps, PF_CAPS_A_NUMBER_PORTS, 1);
  hr_reg_write(caps, PF_CAPS_A_LOCAL_CA_ACK_DELAY, 12);  // 17 ms: a few scheduler ticks
  hr_reg_write(caps, PF_CAPS_A_MAX_SQ_SG, kMaxSges);
  hr_reg_write(caps, PF_CAPS_A_MAX_SQ_INLINE, kMaxInline);
  hr_reg_write(caps, PF_CAPS_A_MAX_RQ_SG, kMaxSges);
  hr_reg_write(caps, PF_CAPS_A_MAX_SRQ_SGES, kMaxSges);
  hr_reg_write(caps, PF_CAPS_A_NUM_AEQ_VECTORS, 1);
  hr_reg_write(caps, PF_CAPS_A_NUM_OTHER_VECTORS, 1);
  hr_reg_write(caps, PF_CAPS_A_MAX_SQ_DESC_SZ, sizeof(SendWqe));
  hr_reg_write(caps, PF_CAPS_A_MAX_RQ_DESC_SZ, sizeof(Sge));
  hr_reg_write(caps, PF_CAPS_A_CQE_SZ, 64);
  return caps;
}

CapsB caps_b() {
  CapsB caps{};
  hr_reg_write(caps, PF_CAPS_B_MTPT_ENTRY_SZ, sizeof(Mpt));
  // The engine uses neither table, but the size of the responder's says that wide atomics work.
  hr_reg_write(caps, PF_CAPS_B_IRRL_ENTRY_SZ, 4);
  hr_reg_write(caps, PF_CAPS_B_TRRL_ENTRY_SZ, kWideResponderEntrySize);
  hr_reg_write(caps, PF_CAPS_B_CQC_ENTRY_SZ, sizeof(Cqc));
  hr_reg_write(caps, PF_CAPS_B_SRQC_ENTRY_SZ, sizeof(Srqc));
  hr_reg_write(caps, PF_CAPS_B_IDX_ENTRY_SZ, sizeof(u32));
  hr_reg_write(caps, PF_CAPS_B_SCCC_SZ, 64);
  hr_reg_write(caps, PF_CAPS_B_MAX_MTU, Mtu::B4096);
  hr_reg_write(caps, PF_CAPS_B_QPC_SZ, sizeof(Qpc));
  hr_reg_write(caps, PF_CAPS_B_MIN_CQES, kMinQueueDepth);
  hr_reg_write(caps, PF_CAPS_B_MIN_WQES, kMinQueueDepth);
  hr_reg_write(caps, PF_CAPS_B_PAGE_SIZE_CAP, 0xffffU << kPageShift);
  hr_reg_write(caps, PF_CAPS_B_PKEY_TABLE_LEN, 1);
  hr_reg_write(caps, PF_CAPS_B_PHY_NUM_UARS, 1);
  hr_reg_write(caps, PF_CAPS_B_CTX_HOP_NUM, HemTable::kHops);
  hr_reg_write(caps, PF_CAPS_B_PBL_HOP_NUM, 1);
  return caps;
}

CapsC caps_c(const hnsx_engine_settings& settings) {
  CapsC caps{};
  hr_reg_write(caps, PF_CAPS_C_NUM_PDS, log_objects(settings, kLogPds));
  hr_reg_write(caps, PF_CAPS_C_NUM_CQS, log_objects(settings, kLogCqs));
  hr_reg_write(caps, PF_CAPS_C_MAX_GID, kMaxGids);
  hr_reg_write(caps, PF_CAPS_C_CQ_DEPTH, kLogCqDepth);
  hr_reg_write(caps, PF_CAPS_C_NUM_MRWS, log_objects(settings, kLogRegions));
  hr_reg_write(caps, PF_CAPS_C_NUM_XRCDS, log_objects(settings, kLogXrcds));
  hr_reg_write(caps, PF_CAPS_C_NUM_QPS, log_objects(settings, kLogQps));
  hr_reg_write(caps, PF_CAPS_C_MAX_ORD, kMaxReads);
  hr_reg_write(caps, PF_CAPS_C_SQ_DEPTH, kLogQueueDepth);
  return caps;
}

CapsD caps_d(const hnsx_engine_settings& settings, u32 ceq_count) {
  CapsD caps{};
  hr_reg_write(caps, PF_CAPS_D_NUM_SRQS, log_objects(settings, kLogSrqs));
  hr_reg_write(caps, PF_CAPS_D_RQWQE_HOP_NUM, 1);
  hr_reg_write(caps, PF_CAPS_D_EX_SGE_HOP_NUM, 1);
  hr_reg_write(caps, PF_CAPS_D_SQWQE_HOP_NUM, 1);
  hr_reg_write(caps, PF_CAPS_D_SRQ_DEPTH, kLogQueueDepth);
  hr_reg_write(caps, PF_CAPS_D_CEQ_DEPTH, kLogEqDepth);
  hr_reg_write(caps, PF_CAPS_D_NUM_CEQS, ceq_count);
  hr_reg_write(caps, PF_CAPS_D_AEQ_DEPTH, kLogEqDepth);
  hr_reg_write(caps, PF_CAPS_D_AEQ_ARM_ST, EqArm::AlwaysArmed);
  hr_reg_write(caps, PF_CAPS_D_CEQ_ARM_ST, EqArm::AlwaysArmed);
  hr_reg_write(caps, PF_CAPS_D_NUM_UARS, kLogPds);
  hr_reg_write(caps, PF_CAPS_D_RSV_QPS, 8);
  return caps;
}

CapsE caps_e() {
  CapsE caps{};
  hr_reg_write(caps, PF_CAPS_E_RSV_MRWS, 1);  // so that key 0 is never valid
  hr_reg_write(caps, PF_CAPS_E_CHUNK_SIZE_SHIFT, kFlatChunkShift);
  return caps;
}

ResourcesA resources_a(u32 ceq_count) {
  ResourcesA resources{};
  hr_reg_write(resources, FUNC_RES_A_QPC_BT_NUM, HemTable::kRoots);
  hr_reg_write(resources, FUNC_RES_A_SRQC_BT_NUM, HemTable::kRoots);
  hr_reg_write(resources, FUNC_RES_A_CQC_BT_NUM, HemTable::kRoots);
  hr_reg_write(resources, FUNC_RES_A_MPT_BT_NUM, HemTable::kRoots);
  hr_reg_write(resources, FUNC_RES_A_EQC_BT_NUM, ceq_count + 1);
  return resources;
}

ResourcesB resources_b() {
  ResourcesB resources{};
  hr_reg_write(resources, FUNC_RES_B_QID_NUM, kServiceLevels);
  hr_reg_write(resources, FUNC_RES_B_SCCC_BT_NUM, kScccRoots);
  hr_reg_write(resources, FUNC_RES_B_GMV_BT_NUM, kMaxGids * kGmvEntrySize / kPageSize);
  return resources;
}

TimerResources timer_resources() {
  TimerResources resources{};
  hr_reg_write(resources, PF_TIMER_RES_QPC_ITEM_NUM, 1);
  hr_reg_write(resources, PF_TIMER_RES_CQC_ITEM_NUM, 1);
  return resources;
}

Extensions extensions() {
  Extensions all{};
  hr_reg_write(all, EXT_FLAGS, kExtensions);
  hr_reg_write(all, EXT_MULTICAST_GROUPS, kMaxGroups);
  hr_reg_write(all, EXT_QPS_PER_GROUP, kMaxQpsPerGroup);
  return all;
}

}  // namespace

Capabilities::Capabilities(const hnsx_engine_settings& settings, u32 ceq_count)
    : a(caps_a()), b(caps_b()), c(caps_c(settings)), d(caps_d(settings, ceq_count)), e(caps_e()) {
  using enum Capability;
  set_flags(bits_of(Reregistration, RoceV2, CqRecordDoorbell, QpRecordDoorbell, Srq, Xrc, Windows,
                    FastRegistration, Atomic, Dca, Stash, SrqRecordDoorbell));
}

void Capabilities::set_flags(u32 flags) {
  hr_reg_write(c, PF_CAPS_C_CAP_FLAGS, flags % (1U << kCapFlagsExShift));
  hr_reg_write(d, PF_CAPS_D_CAP_FLAGS_EX, flags >> kCapFlagsExShift);
}

CommandStatus describe(const hnsx_engine_settings& settings, Command command, u32 ceq_count,
                       std::span<CommandBody> bodies) {
  switch (command) {
    case Command::QueryHardwareVersion:
      return answer(bodies, only(VERSION_HW_VERSION, kHip09Version));
    case Command::QueryFirmwareVersion:
      return answer(bodies, FirmwareVersion{});
    case Command::QueryFunctionInfo:
      return answer(bodies, only(FUNC_INFO_OWN_FUNC_NUM, 1));
    case Command::QueryCapabilities: {
      const Capabilities caps(settings, ceq_count);
      return answer(bodies, caps.a, caps.b, caps.c, caps.d, caps.e, CapsF{});
    }
    case Command::QueryPfResources:
      return answer(bodies, resources_a(ceq_count), resources_b());
    case Command::QueryTimerResources:
      return answer(bodies, timer_resources());
    case Command::QueryExtensions:
      return answer(bodies, extensions());
    default:
      return CommandStatus::Unknown;
  }
}

}  // namespace hnsx::engine
