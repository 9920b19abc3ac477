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
  EngineCounters = 3,   // Command::QueryEngineCounters works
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

enum class Counter : u8 {
  TxPackets,
  TxErrors,
  RxPackets,
  RxMalformed,
  RxIcrcErrors,
  RxNoQp,
  RxNoBuffer,
  RxDuplicates,
  RxOutOfSequence,
  Retransmissions,
  AckTimeouts,
  RnrNaksReceived,
  LocalCopies,
  GsiRxDropped,
  PiErrors,
  RxRefused,
  TailProbes,
  CongestionEvents,
  RxEcnMarks,
  TxCnps,
  RxCnps,
  GsoFallbacks,
  RxNoAddress,
  RxNotReady,
  RxWrongPeer,
  RxWrongNamespace,
  RxWrongQkey,
  RxTooLong,
  RxNoMemory,
  TxNoAddress,
  TxNoRoute,
  TxTooLong,
  TxFiltered,
  TxNoRoom,
  TxNoMemory,
  RxNoPage,
  CqOverruns,
};

inline constexpr std::array kCounterNames{
    "tx_packets",
    "tx_errors",
    "rx_packets",
    "rx_malformed",
    "rx_icrc_errors",
    "rx_no_qp",
    "rx_no_buffer",
    "rx_duplicates",
    "rx_out_of_sequence",
    "retransmissions",
    "ack_timeouts",
    "rnr_naks_received",
    "local_copies",
    "gsi_rx_dropped",
    "pi_errors",
    "rx_refused",
    "tail_probes",
    "congestion_events",
    "rx_ecn_marks",
    "tx_cnps",
    "rx_cnps",
    "gso_fallbacks",
    "rx_no_address",
    "rx_not_ready",
    "rx_wrong_peer",
    "rx_wrong_namespace",
    "rx_wrong_qkey",
    "rx_too_long",
    "rx_no_memory",
    "tx_no_address",
    "tx_no_route",
    "tx_too_long",
    "tx_filtered",
    "tx_no_room",
    "tx_no_memory",
    "rx_no_page",
    "cq_overruns",
};
static_assert(kCounterNames.size() == static_cast<size_t>(Counter::CqOverruns) + 1);

// One descriptor reads one counter.
struct CounterQuery : BodyWords {};
inline constexpr Field<CounterQuery, 7, 0, Counter> COUNTER_INDEX{};
inline constexpr Field<CounterQuery, 127, 64> COUNTER_VALUE{};

}  // namespace hnsx::hw
