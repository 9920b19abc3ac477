// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the engine offers beyond silicon. Firmware is never sent these commands.
#pragma once

#include "hw/command.hpp"

namespace hnsx::hw {

// Bit numbers in EXT_FLAGS.
enum class Extension : u8 {
  DoorbellSlots = 0,    // user doorbells go through struct hnsx_slot_page
  LocalInvalidate = 1,  // WqeOpcode::LocalInvalidate works
  RoceV2Only = 2,       // there is no RoCEv1
  EngineCounters = 3,   // counters and their sets, as in hw/counters.hpp
  DcaParts = 4,         // a running QP may give up its send side, or its empty RQ, alone
  AnyBank = 5,          // a QP's number need not suit its send CQ's, nor a CQ's its user's
  Integrity = 6,        // T10 protection information, as in hw/integrity.hpp
  Uc = 7,               // Service::Uc works
  Multicast = 8,        // the bus can attach a QP to a group
  ResizeCq = 9,         // a modify may give a CQ another ring, in which its indices go on
  AtomicWrite = 10,     // WqeOpcode::AtomicWrite works
  WindowCount = 11,     // MPT_MW_CNT can be relied on
  FinalReset = 12,      // once a QP is in RESET, the memory of its contexts is not touched again
  HostNetwork = 13,     // a GID has a netdev, and a QP a namespace; Command::ConfigureHome works
  ExactReadDepth = 14,  // QPCEX_SR_DEPTH works
  EmptyRegion = 15,     // a region may have an MPT_LEN of 0, and then needs no pages
  OnDemand = 16,        // regions whose pages come and go, as in hw/paging.hpp
  MappedBuffers = 17,   // a region of any length may be one run of the kernel's addresses
  Flush = 18,           // WqeOpcode::Flush, MPT_FLUSH_EN and QPCEX_FLUSH_EN work
  ResizeSrq = 19,       // a modify may give an SRQ other rings, in which its indices go on
  SendStates = 20,      // QPCEX_SEND_STATES works
  ZeroBased = 21,       // MPT_ZBVA and BIND_ZBVA can be relied on
  Timestamps = 22,      // CQC_TIMESTAMPS and Command::QueryClock work
  IgnoreOverrun = 23,   // CQC_OVER_IGNORE can be relied on
  ShortTables = 24,     // an MTT table need have room only for the entries that are in use
  Reasons = 25,         // hw/reason.hpp, hw/failure_log.hpp and QPCEX_STATUS_EN work
  NoReadTables = 26,    // a QP needs no IRRL and no TRRL
};

// A mailbox status. Silicon keeps its objects in memory that the driver has given it beforehand.
inline constexpr u32 kMailboxNoMemory = 0x80;

struct Extensions : BodyWords {};
inline constexpr Field<Extensions, 31, 0> EXT_FLAGS{};
inline constexpr Field<Extensions, 47, 32> EXT_MULTICAST_GROUPS{};
inline constexpr Field<Extensions, 63, 48> EXT_QPS_PER_GROUP{};

// The device has just been offered to the RDMA core's clients, in the namespace with this cookie.
struct Home : BodyWords {};
inline constexpr Field<Home, 63, 0> HOME_NETNS{};

// The device's clock, which counts nanoseconds.
struct Clock : BodyWords {};
inline constexpr Field<Clock, 63, 0> CLOCK_TICKS{};
inline constexpr u32 kClockKhz = 1'000'000;

}  // namespace hnsx::hw
