// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the device can do, and the shapes that the driver chose for its tables.
#pragma once

#include <span>

#include "bus/bus.h"
#include "driver/api_types.h"
#include "driver/fw/hem_shape.hpp"
#include "hw/capabilities.hpp"
#include "hw/counters.hpp"
#include "hw/cqc.hpp"
#include "hw/extensions.hpp"
#include "hw/integrity.hpp"
#include "hw/port_counters.hpp"

namespace hnsx::driver {

// The numbers below `reserved` are the device's own.
struct NumberRange {
  constexpr u32 usable() const { return count - std::min(reserved, count); }

  u32 count;
  u32 reserved;
};

struct EqCaps {
  u32 depth;
  u32 entry_size;
  u32 hops;
};

struct Caps {
  constexpr bool has(hw::Capability flag) const { return (flags & hw::bits_of(flag)) != 0; }
  constexpr bool has(hw::Extension flag) const { return (extensions & hw::bits_of(flag)) != 0; }
  constexpr bool is_card() const { return extensions == 0; }
  constexpr bool offers(hw::Congestion algorithm) const {
    return (congestion_algorithms & hw::bits_of(algorithm)) != 0;
  }
  // Of CQ moderation: the units of CQC_CQ_PERIOD in a microsecond, and the most microseconds.
  constexpr u32 cq_period_units() const { return hip08 ? hw::kHip08PeriodUnits : 1; }
  constexpr u32 max_cq_period() const { return hw::CQC_CQ_PERIOD.max / cq_period_units(); }

  // The counters that the device itself keeps.
  constexpr u32 counters() const {
    if (has(hw::Extension::EngineCounters)) return std::size(hw::kCounterNames);
    return hip08 || virtual_function ? 0 : hw::kPortCounterNames.size();
  }

  bool hip08;
  bool virtual_function;

  u32 flags;
  u32 extensions;

  u32 vendor_id;
  u32 hardware_version;
  u32 firmware_version;
  u32 functions;
  u32 mac_id;
  hw::Congestion default_congestion;
  u32 congestion_algorithms;  // a bit for each that a QP may ask for

  NumberRange qps, cqs, srqs, mpts, pds, xrcds;
  HemShape qpc, cqc, srqc, mpt, sccc;
  HemShape irrl, trrl;  // each QP's READs and atomics in flight, as requester and as responder

  u32 max_wqes;
  u32 max_send_sge;
  u32 max_recv_sge;
  u32 max_inline;
  u32 max_rd_atomic;
  bool wide_atomics;
  u32 max_unacked_bytes;  // between requests for an ACK
  hw::Mtu max_mtu;
  u32 ack_delay;
  u32 max_cqes;
  u32 cqe_size;
  u32 max_srq_wqes;
  u32 max_srq_sge;
  u64 page_sizes;

  u32 sq_hops, sge_hops, rq_hops;
  u32 ring_hops;  // of CQs and SRQs

  u32 ceqs;
  EqCaps ceq, aeq;

  u32 gids;
  u32 gmv_pages;
  u32 service_levels;
  u32 groups;
  u32 qps_per_group;
  u32 qp_timer_pages;
  u32 cq_timer_pages;
};

// MPT_PBL_SIZE counts pages in 32 bits, and the smallest must do for any region.
inline constexpr u64 kMaxMrSize = u64{1} << 43;
// The page list of a fast registration is one table of one device page.
inline constexpr u32 kMaxFastRegPages = 512;
// max_pi_fast_reg_page_list_len. An integrity region has a list for its data and one for its
// tuples, each of at most two device pages. This is how many scatterlist entries each list holds,
// whatever their lengths and alignment: it limits neither pages nor bytes, and the lists do not
// share it.
inline constexpr u32 kMaxPiExtents = 2 * hw::kPageSize / sizeof(hw::PiExtent);

// The device's answers to the queries of bring-up.
struct CapsAnswers {
  // Only a physical hip09 is asked; any other has just itself.
  constexpr u32 functions() const {
    return std::max(hr_reg_read(function, hw::FUNC_INFO_OWN_FUNC_NUM), 1U);
  }

  hw::HardwareVersion hardware;
  hw::FirmwareVersion firmware;
  hw::FunctionInfo function;
  hw::CapsA a;
  hw::CapsB b;
  hw::CapsC c;
  hw::CapsD d;
  hw::CapsE e;
  hw::CapsF f;
  hw::ResourcesA resources_a;
  hw::ResourcesB resources_b;
  hw::TimerResources timers;
  hw::Extensions extensions;
};

Caps decode_caps(const CapsAnswers& answers, const hnsx_bus& bus, u32 system_page_shift);

// The limits that users are told, which are those that the driver enforces.
hnsx_device_info describe_device(const Caps& caps);

}  // namespace hnsx::driver
