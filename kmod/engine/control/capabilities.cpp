// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/control/capabilities.hpp"

#include "engine/common/limits.hpp"
#include "engine/control/hem_table.hpp"
#include "hw/atomics.hpp"
#include "hw/capabilities.hpp"
#include "hw/cqc.hpp"
#include "hw/cqe.hpp"
#include "hw/extensions.hpp"
#include "hw/gmv.hpp"
#include "hw/mpt.hpp"
#include "hw/qp_layout.hpp"
#include "hw/srqc.hpp"

namespace hnsx::engine {

using namespace hw;

namespace {

constexpr u32 kHuaweiVendorId = 0x19e5;
// No PCI vendor has it. Programs choose a card's own library by its id, which the engine cannot
// serve.
constexpr u32 kSoftwareVendorId = 0xffff;
constexpr u32 kHip08Version = 0x100;
constexpr u32 kHip09Version = 0x130;
constexpr u32 kHip08Gids = 32;
constexpr u32 kScccRoots = 64;
constexpr u32 kFlatChunkShift = 18;

constexpr u32 kFlags =
    bits_of(Capability::RoceV2, Capability::CqRecordDoorbell, Capability::QpRecordDoorbell,
            Capability::Srq, Capability::FastRegistration, Capability::Atomic,
            Capability::SrqRecordDoorbell, Capability::Reregistration, Capability::Windows);

constexpr u32 kExtensions =
    bits_of(Extension::DoorbellSlots, Extension::LocalInvalidate, Extension::RoceV2Only,
            Extension::EngineCounters, Extension::DcaParts, Extension::AnyBank,
            Extension::Integrity, Extension::Uc, Extension::Multicast, Extension::ResizeCq,
            Extension::AtomicWrite, Extension::WindowCount, Extension::FinalReset,
            Extension::HostNetwork, Extension::ExactReadDepth, Extension::EmptyRegion);

using Model = hnsx_engine_model;

u32 ring_hops(const Model& model) { return imitates_silicon(model) ? 2 : 1; }

u32 log_objects(const Model& model, u32 most) {
  return model.log_objects != 0 ? std::min(model.log_objects, most) : most;
}

u32 flags_of(const Model& model) {
  return kFlags | (model.hip08 ? 0 : bits_of(Capability::Stash, Capability::Xrc)) |
         (imitates_silicon(model) ? bits_of(Capability::QpFlowControl, Capability::OwnerDoorbell)
                                  : bits_of(Capability::Dca));
}

CapsA caps_a(const Model& model) {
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
  hr_reg_write(caps, PF_CAPS_A_CQE_SZ, model.hip08 ? sizeof(Cqe) : 64);
  return caps;
}

CapsB caps_b(const Model& model) {
  CapsB caps{};
  hr_reg_write(caps, PF_CAPS_B_MTPT_ENTRY_SZ, sizeof(Mpt));
  // The requester has no use for its table; this is the least that stays aligned.
  hr_reg_write(caps, PF_CAPS_B_IRRL_ENTRY_SZ, 4);
  hr_reg_write(caps, PF_CAPS_B_TRRL_ENTRY_SZ, kWideResponderEntrySize);
  hr_reg_write(caps, PF_CAPS_B_CQC_ENTRY_SZ, sizeof(Cqc));
  hr_reg_write(caps, PF_CAPS_B_SRQC_ENTRY_SZ, sizeof(Srqc));
  hr_reg_write(caps, PF_CAPS_B_IDX_ENTRY_SZ, sizeof(u32));
  hr_reg_write(caps, PF_CAPS_B_SCCC_SZ, model.hip08 ? 32 : 64);
  hr_reg_write(caps, PF_CAPS_B_MAX_MTU, Mtu::B4096);
  hr_reg_write(caps, PF_CAPS_B_QPC_SZ, model.hip08 ? kQpcBaseSize : sizeof(Qpc));
  hr_reg_write(caps, PF_CAPS_B_MIN_CQES, kMinQueueDepth);
  hr_reg_write(caps, PF_CAPS_B_MIN_WQES, kMinQueueDepth);
  hr_reg_write(caps, PF_CAPS_B_PAGE_SIZE_CAP, 0xffffU << kPageShift);
  hr_reg_write(caps, PF_CAPS_B_PKEY_TABLE_LEN, 1);
  hr_reg_write(caps, PF_CAPS_B_PHY_NUM_UARS, 1);
  hr_reg_write(caps, PF_CAPS_B_CTX_HOP_NUM, HemTable::kHops);
  hr_reg_write(caps, PF_CAPS_B_PBL_HOP_NUM, ring_hops(model));
  return caps;
}

CapsC caps_c(const Model& model) {
  CapsC caps{};
  hr_reg_write(caps, PF_CAPS_C_NUM_PDS, log_objects(model, kLogPds));
  hr_reg_write(caps, PF_CAPS_C_CAP_FLAGS, flags_of(model) % (1U << kCapFlagsExShift));
  hr_reg_write(caps, PF_CAPS_C_NUM_CQS, log_objects(model, kLogCqs));
  hr_reg_write(caps, PF_CAPS_C_MAX_GID, model.hip08 ? kHip08Gids : kMaxGids);
  hr_reg_write(caps, PF_CAPS_C_CQ_DEPTH, kLogCqDepth);
  hr_reg_write(caps, PF_CAPS_C_NUM_MRWS, log_objects(model, kLogRegions));
  hr_reg_write(caps, PF_CAPS_C_NUM_XRCDS, log_objects(model, kLogXrcds));
  hr_reg_write(caps, PF_CAPS_C_NUM_QPS, log_objects(model, kLogQps));
  hr_reg_write(caps, PF_CAPS_C_MAX_ORD, kMaxReads);
  hr_reg_write(caps, PF_CAPS_C_SQ_DEPTH, kLogQueueDepth);
  hr_reg_write(caps, PF_CAPS_C_RQ_DEPTH, kLogQueueDepth);
  return caps;
}

CapsD caps_d(const Model& model, u32 ceq_count) {
  CapsD caps{};
  hr_reg_write(caps, PF_CAPS_D_NUM_SRQS, log_objects(model, kLogSrqs));
  hr_reg_write(caps, PF_CAPS_D_RQWQE_HOP_NUM, ring_hops(model));
  hr_reg_write(caps, PF_CAPS_D_EX_SGE_HOP_NUM, 1);
  hr_reg_write(caps, PF_CAPS_D_SQWQE_HOP_NUM, ring_hops(model));
  hr_reg_write(caps, PF_CAPS_D_SRQ_DEPTH, kLogQueueDepth);
  hr_reg_write(caps, PF_CAPS_D_CAP_FLAGS_EX, flags_of(model) >> kCapFlagsExShift);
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

ResourcesB resources_b(const Model& model, bool of_virtual_function) {
  ResourcesB resources{};
  hr_reg_write(resources, FUNC_RES_B_QID_NUM, kServiceLevels);
  hr_reg_write(resources, FUNC_RES_B_SCCC_BT_NUM, kScccRoots);
  constexpr u32 kGmvPages = kMaxGids * kGmvEntrySize / kPageSize;
  if (model.hip08) {
    hr_reg_write(resources, FUNC_RES_B_SGID_NUM, kHip08Gids);
    hr_reg_write(resources, FUNC_RES_B_SMAC_NUM, 1);
  } else if (of_virtual_function) {
    hr_reg_write(resources, FUNC_RES_V_GMV_BT_NUM, kGmvPages);
  } else {
    hr_reg_write(resources, FUNC_RES_B_GMV_BT_NUM, kGmvPages);
  }
  return resources;
}

TimerResources timer_resources() {
  TimerResources resources{};
  hr_reg_write(resources, PF_TIMER_RES_QPC_ITEM_NUM, 1);
  hr_reg_write(resources, PF_TIMER_RES_CQC_ITEM_NUM, 1);
  return resources;
}

HardwareVersion hardware_version(const Model& model) {
  HardwareVersion version{};
  hr_reg_write(version, VERSION_VENDOR_ID,
               imitates_silicon(model) ? kHuaweiVendorId : kSoftwareVendorId);
  hr_reg_write(version, VERSION_HW_VERSION, model.hip08 ? kHip08Version : kHip09Version);
  return version;
}

Extensions extensions() {
  Extensions all{};
  hr_reg_write(all, EXT_FLAGS, kExtensions);
  hr_reg_write(all, EXT_MULTICAST_GROUPS, kMaxGroups);
  hr_reg_write(all, EXT_QPS_PER_GROUP, kMaxQpsPerGroup);
  return all;
}

template <class Body, unsigned Hi, unsigned Lo>
Body only(Field<Body, Hi, Lo> field, u32 value) {
  Body body{};
  hr_reg_write(body, field, value);
  return body;
}

template <class... Body>
CommandStatus answer(std::span<CommandBody> bodies, const Body&... parts) {
  if (bodies.size() != sizeof...(parts)) return CommandStatus::BadChain;
  size_t index = 0;
  ((bodies[index++] = std::bit_cast<CommandBody>(parts)), ...);
  return CommandStatus::Success;
}

}  // namespace

bool knows(const Model& model, Command command) {
  switch (command) {
    case Command::ConfigureSgid:
    case Command::ConfigureSmac:
    case Command::ResetScccCleared:
    case Command::ClearSccc:
    case Command::QueryScccCleared:
      return model.hip08;
    case Command::QueryFunctionInfo:
    case Command::QueryVfCapabilities:
    case Command::QueryVfResources:
    case Command::QueryCounters:
    case Command::ConfigureEntrySize:
    case Command::ConfigureGmvPage:
    case Command::ConfigureGmvEntry:
    case Command::SyncMailbox:
      return !model.hip08;
    case Command::QueryExtensions:
    case Command::QueryEngineCounters:
      return !imitates_silicon(model);
    default:
      return true;
  }
}

CommandStatus describe(const Model& model, Command command, u32 ceq_count,
                       std::span<CommandBody> bodies) {
  switch (command) {
    case Command::QueryHardwareVersion:
      return answer(bodies, hardware_version(model));
    case Command::QueryFirmwareVersion:
      return answer(bodies, FirmwareVersion{});
    case Command::QueryFunctionInfo:
      return answer(bodies, only(FUNC_INFO_OWN_FUNC_NUM, 1));
    case Command::QueryCapabilities:
    case Command::QueryVfCapabilities: {
      const auto answer_with = [&](const auto&... rest) {
        return answer(bodies, caps_a(model), caps_b(model), caps_c(model), caps_d(model, ceq_count),
                      caps_e(), rest...);
      };
      return model.hip08 ? answer_with() : answer_with(CapsF{});
    }
    case Command::QueryPfResources:
    case Command::QueryVfResources:
      return answer(bodies, resources_a(ceq_count),
                    resources_b(model, command == Command::QueryVfResources));
    case Command::QueryTimerResources:
      return answer(bodies, timer_resources());
    case Command::QueryExtensions:
      return answer(bodies, extensions());
    default:
      return CommandStatus::Unknown;
  }
}

}  // namespace hnsx::engine
