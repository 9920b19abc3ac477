// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "driver/fw/caps.hpp"

#include "driver/common/counters.hpp"
#include "hw/atomics.hpp"
#include "hw/gmv.hpp"
#include "hw/registers.hpp"
#include "hw/wqe.hpp"

namespace hnsx::driver {
namespace {

// hip09 reports hip08's sizes, and is told to use these.
constexpr u32 kCqeSize = 64;
constexpr u32 kScccSize = 64;

constexpr u32 kMaxGids = 256;            // an index is a byte, in verbs and in a WQE
constexpr u64 kPageSizes = 0x0fff'f000;  // all that a page-size field can say
constexpr u32 kMaxWqes = 1U << 15;       // producer indices have 16 bits
constexpr u32 kInitiatorAlignment = 64;  // of QPC_IRRL_BA
constexpr u32 kResponderAlignment = 16;  // of QPC_TRRL_BA

// Queues are numbered in 24 bits.
constexpr u32 count_from(u32 log2) { return 1U << std::min(log2, 24U); }

// A user's ring is not contiguous, so it needs a table even where the device could do without.
constexpr u32 hops_from(u32 reported) { return std::clamp(reported, 1U, 3U); }

void decode_numbers(Caps& caps, const CapsAnswers& in) {
  caps.qps = {count_from(hr_reg_read(in.c, hw::PF_CAPS_C_NUM_QPS)),
              hr_reg_read(in.d, hw::PF_CAPS_D_RSV_QPS)};
  caps.cqs = {count_from(hr_reg_read(in.c, hw::PF_CAPS_C_NUM_CQS)),
              hr_reg_read(in.e, hw::PF_CAPS_E_RSV_CQS)};
  caps.srqs = {count_from(hr_reg_read(in.d, hw::PF_CAPS_D_NUM_SRQS)),
               hr_reg_read(in.e, hw::PF_CAPS_E_RSV_SRQS)};
  caps.mpts = {count_from(hr_reg_read(in.c, hw::PF_CAPS_C_NUM_MRWS)),
               hr_reg_read(in.e, hw::PF_CAPS_E_RSV_MRWS)};
  caps.pds = {count_from(hr_reg_read(in.c, hw::PF_CAPS_C_NUM_PDS)),
              hr_reg_read(in.d, hw::PF_CAPS_D_RSV_PDS)};
  caps.xrcds = {count_from(hr_reg_read(in.c, hw::PF_CAPS_C_NUM_XRCDS)),
                hr_reg_read(in.e, hw::PF_CAPS_E_RSV_XRCDS)};
  // QPNs 0 and 1 are the management QPs'.
  caps.qps.reserved = std::max(caps.qps.reserved, 2U);
}

void decode_queues(Caps& caps, const CapsAnswers& in) {
  caps.max_wqes = std::min(count_from(hr_reg_read(in.c, hw::PF_CAPS_C_SQ_DEPTH)), kMaxWqes);
  caps.max_send_sge = hr_reg_read(in.a, hw::PF_CAPS_A_MAX_SQ_SG);
  const u32 terminator = caps.hip08 ? 1 : 0;  // see queue::ReceiveFormat
  caps.max_recv_sge = std::bit_ceil(hr_reg_read(in.a, hw::PF_CAPS_A_MAX_RQ_SG)) - terminator;
  caps.max_inline = hr_reg_read(in.a, hw::PF_CAPS_A_MAX_SQ_INLINE);
  caps.max_rd_atomic = std::bit_floor(hr_reg_read(in.c, hw::PF_CAPS_C_MAX_ORD));
  caps.wide_atomics = caps.has(hw::Capability::Atomic) &&
                      hr_reg_read(in.b, hw::PF_CAPS_B_TRRL_ENTRY_SZ) >= hw::kWideResponderEntrySize;
  caps.max_unacked_bytes = hr_reg_read(in.f, hw::PF_CAPS_F_MAX_ACK_REQ_MSG_LEN);
  caps.max_mtu = hr_reg_read(in.b, hw::PF_CAPS_B_MAX_MTU);
  caps.ack_delay = hr_reg_read(in.a, hw::PF_CAPS_A_LOCAL_CA_ACK_DELAY);
  caps.max_cqes = count_from(hr_reg_read(in.c, hw::PF_CAPS_C_CQ_DEPTH));
  caps.cqe_size = caps.hip08 ? hr_reg_read(in.a, hw::PF_CAPS_A_CQE_SZ) : kCqeSize;
  caps.max_srq_wqes = std::min(count_from(hr_reg_read(in.d, hw::PF_CAPS_D_SRQ_DEPTH)), kMaxWqes);
  caps.max_srq_sge = std::bit_ceil(hr_reg_read(in.a, hw::PF_CAPS_A_MAX_SRQ_SGES)) - terminator;
  caps.page_sizes = (hr_reg_read(in.b, hw::PF_CAPS_B_PAGE_SIZE_CAP) & kPageSizes) | hw::kPageSize;

  caps.sq_hops = hops_from(hr_reg_read(in.d, hw::PF_CAPS_D_SQWQE_HOP_NUM));
  caps.sge_hops = hops_from(hr_reg_read(in.d, hw::PF_CAPS_D_EX_SGE_HOP_NUM));
  caps.rq_hops = hops_from(hr_reg_read(in.d, hw::PF_CAPS_D_RQWQE_HOP_NUM));
  caps.ring_hops = hops_from(hr_reg_read(in.b, hw::PF_CAPS_B_PBL_HOP_NUM));
}

// The functions of a port share its resources evenly.
template <class Body, class F>
u32 share_of(const Caps& caps, const Body& resources, F field) {
  return hr_reg_read(resources, field) / caps.functions;
}

void decode_tables(Caps& caps, const CapsAnswers& in, u32 page_shift) {
  // 0xff stands for none.
  const u32 reported = hr_reg_read(in.b, hw::PF_CAPS_B_CTX_HOP_NUM);
  const u32 hops = reported <= HemShape::kMaxHops ? reported : 0;
  const auto shape = [&](NumberRange objects, u32 size, const auto& resources, auto roots) {
    return HemShape::holding(objects.count, size, hops, share_of(caps, resources, roots),
                             page_shift);
  };
  const hw::ResourcesA& a = in.resources_a;

  const u32 qpc_size = caps.hip08 ? hw::kQpcBaseSize : sizeof(hw::Qpc);
  const u32 sccc_size = caps.hip08 ? hr_reg_read(in.b, hw::PF_CAPS_B_SCCC_SZ) : kScccSize;
  caps.qpc = shape(caps.qps, qpc_size, a, hw::FUNC_RES_A_QPC_BT_NUM);
  caps.cqc =
      shape(caps.cqs, hr_reg_read(in.b, hw::PF_CAPS_B_CQC_ENTRY_SZ), a, hw::FUNC_RES_A_CQC_BT_NUM);
  caps.mpt = shape(caps.mpts, hr_reg_read(in.b, hw::PF_CAPS_B_MTPT_ENTRY_SZ), a,
                   hw::FUNC_RES_A_MPT_BT_NUM);
  caps.srqc = shape(caps.srqs, hr_reg_read(in.b, hw::PF_CAPS_B_SRQC_ENTRY_SZ), a,
                    hw::FUNC_RES_A_SRQC_BT_NUM);
  caps.sccc = shape(caps.qps, sccc_size, in.resources_b, hw::FUNC_RES_B_SCCC_BT_NUM);

  const u32 irrl = hr_reg_read(in.b, hw::PF_CAPS_B_IRRL_ENTRY_SZ) * caps.max_rd_atomic;
  const u32 trrl = hr_reg_read(in.b, hw::PF_CAPS_B_TRRL_ENTRY_SZ) * caps.max_rd_atomic;
  caps.irrl = HemShape::flat(round_up(std::max(irrl, 1U), kInitiatorAlignment), page_shift);
  caps.trrl = HemShape::flat(round_up(std::max(trrl, 1U), kResponderAlignment), page_shift);
}

void decode_event_queues(Caps& caps, const CapsAnswers& in, u32 vectors) {
  // If firmware reports no count of CEQs, it is the number of EQ contexts less the AEQ's.
  const u32 reported = hr_reg_read(in.d, hw::PF_CAPS_D_NUM_CEQS);
  const u32 contexts = share_of(caps, in.resources_a, hw::FUNC_RES_A_EQC_BT_NUM);
  caps.ceqs = std::min(reported != 0 ? reported : std::max(contexts, 1U) - 1,
                       vectors - std::min(vectors, hw::kFirstCeqVector));

  const auto describe = [&](auto depth, u32 compact_size) {
    const u32 entries = count_from(hr_reg_read(in.d, depth));
    return caps.hip08 ? EqCaps{entries, compact_size, 2} : EqCaps{entries, hw::kWideEqeSize, 1};
  };
  caps.ceq = describe(hw::PF_CAPS_D_CEQ_DEPTH, sizeof(hw::Ceqe));
  caps.aeq = describe(hw::PF_CAPS_D_AEQ_DEPTH, sizeof(hw::Aeqe));
}

void decode_port(Caps& caps, const CapsAnswers& in) {
  const hw::ResourcesB& b = in.resources_b;
  if (!caps.hip08)
    caps.gmv_pages = caps.virtual_function ? hr_reg_read(b, hw::FUNC_RES_V_GMV_BT_NUM)
                                           : share_of(caps, b, hw::FUNC_RES_B_GMV_BT_NUM);
  caps.gids = std::min(caps.hip08 ? hr_reg_read(in.c, hw::PF_CAPS_C_MAX_GID)
                                  : caps.gmv_pages * (hw::kPageSize / hw::kGmvEntrySize),
                       kMaxGids);
  caps.service_levels = caps.virtual_function ? hr_reg_read(b, hw::FUNC_RES_V_QID_NUM)
                                              : share_of(caps, b, hw::FUNC_RES_B_QID_NUM);
  caps.groups = hr_reg_read(in.extensions, hw::EXT_MULTICAST_GROUPS);
  caps.qps_per_group = hr_reg_read(in.extensions, hw::EXT_QPS_PER_GROUP);
}

void decode_congestion(Caps& caps, const CapsAnswers& in) {
  const hw::Congestion preferred = hr_reg_read(in.d, hw::PF_CAPS_D_DEFAULT_ALG);
  caps.default_congestion = preferred <= hw::Congestion::Dip ? preferred : hw::Congestion::Dcqcn;
  caps.congestion_algorithms = caps.hip08 ? 0 : hr_reg_read(in.d, hw::PF_CAPS_D_CONG_CAP);
}

// Those that are reported, but not to be used.
u32 unusable_flags(const Caps& caps, const hnsx_bus& bus) {
  using enum hw::Capability;
  u32 flags = caps.hip08 ? bits_of(FastRegistration, Dca, CqeInline, LimitedBanks) : 0;
  if (!bus.has_dwqe_pages) flags |= bits_of(DirectWqe);
  // The cards' maker has taken them out of its own driver.
  if (caps.is_card()) flags |= bits_of(Windows);
  return flags;
}

}  // namespace

Caps decode_caps(const CapsAnswers& in, const hnsx_bus& bus, u32 system_page_shift) {
  Caps caps{.hip08 = bus.revision == hw::kRevisionHip08,
            .virtual_function = bus.is_virtual_function};
  caps.extensions = hr_reg_read(in.extensions, hw::EXT_FLAGS);
  caps.flags = hr_reg_read(in.c, hw::PF_CAPS_C_CAP_FLAGS) |
               hr_reg_read(in.d, hw::PF_CAPS_D_CAP_FLAGS_EX) << hw::kCapFlagsExShift;
  caps.flags &= ~unusable_flags(caps, bus);
  caps.vendor_id = bus.vendor_id;
  caps.hardware_version = hr_reg_read(in.hardware, hw::VERSION_HW_VERSION);
  caps.firmware_version = hr_reg_read(in.firmware, hw::VERSION_FW_VER);
  caps.functions = in.functions();
  caps.mac_id = hr_reg_read(in.function, hw::FUNC_INFO_OWN_MAC_ID);

  decode_numbers(caps, in);
  decode_queues(caps, in);
  decode_tables(caps, in, system_page_shift);
  decode_event_queues(caps, in, bus.vectors);
  decode_port(caps, in);
  decode_congestion(caps, in);
  caps.qp_timer_pages = hr_reg_read(in.timers, hw::PF_TIMER_RES_QPC_ITEM_NUM);
  caps.cq_timer_pages = hr_reg_read(in.timers, hw::PF_TIMER_RES_CQC_ITEM_NUM);
  return caps;
}

hnsx_device_info describe_device(const Caps& caps) {
  const bool fast = caps.has(hw::Capability::FastRegistration);
  const bool srq = caps.has(hw::Capability::Srq);
  const u32 bank_shift = caps.has(hw::Capability::LimitedBanks) ? 1 : 0;
  return {
      .max_mr_size = kMaxMrSize,
      .page_sizes = caps.page_sizes,
      .vendor_id = caps.vendor_id,
      .hardware_version = caps.hardware_version,
      .firmware_version = caps.firmware_version,
      .max_qp = caps.qps.usable() >> bank_shift,
      .max_qp_wr = caps.max_wqes,
      .max_send_sge = caps.max_send_sge,
      .max_recv_sge = caps.max_recv_sge,
      .max_rd_atomic = caps.max_rd_atomic,
      .max_message_size = hw::kMaxMessageSize,
      .max_cq = caps.cqs.usable() >> bank_shift,
      .max_cqe = caps.max_cqes,
      .max_mr = caps.mpts.usable(),
      .max_windows = caps.has(hw::Capability::Windows) ? caps.mpts.usable() : 0,
      .max_fast_reg_pages = fast ? kMaxFastRegPages : 0,
      .max_pi_extents = caps.has(hw::Extension::Integrity) ? kMaxPiExtents : 0,
      .max_pd = caps.pds.usable(),
      .max_srq = srq ? caps.srqs.usable() : 0,
      .max_srq_wr = srq ? caps.max_srq_wqes : 0,
      .max_srq_sge = srq ? caps.max_srq_sge : 0,
      .max_groups = caps.has(hw::Extension::Multicast) ? caps.groups : 0,
      .max_qps_per_group = caps.qps_per_group,
      .max_cq_period = caps.max_cq_period(),
      .clock_khz = caps.has(hw::Extension::Timestamps) ? hw::kClockKhz : 0,
      .gids = caps.gids,
      .completion_vectors = caps.ceqs,
      .counters = static_cast<u32>(caps.counters() + kCounterNames.size()),
      .max_mtu = static_cast<u8>(caps.max_mtu),
      .ack_delay = static_cast<u8>(caps.ack_delay),
      .atomics = caps.has(hw::Capability::Atomic),
      .roce_v1 = !caps.has(hw::Extension::RoceV2Only),
      .doorbell_slots = caps.has(hw::Extension::DoorbellSlots),
      .host_network = caps.has(hw::Extension::HostNetwork),
      .dca = caps.has(hw::Capability::Dca),
      .xrc = srq && caps.has(hw::Capability::Xrc),
      .reregistration = caps.has(hw::Capability::Reregistration),
      .resizable_cqs = caps.has(hw::Extension::ResizeCq),
      .resizable_srqs = srq && caps.has(hw::Extension::ResizeSrq),
      .on_demand_paging = caps.has(hw::Extension::OnDemand),
      .dmabuf = caps.has(hw::Extension::MappedBuffers),
      .flush = caps.has(hw::Extension::Flush),
      .counts_packets = caps.counters() != 0,
      .counter_sets = caps.has(hw::Extension::EngineCounters),
  };
}

}  // namespace hnsx::driver
