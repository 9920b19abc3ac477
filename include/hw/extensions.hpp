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
  AnyQpBank = 5,        // a QP's number need not suit its send CQ's
  Integrity = 6,        // T10 protection information, as in hw/integrity.hpp
};

struct Extensions : BodyWords {};
inline constexpr Field<Extensions, 31, 0> EXT_FLAGS{};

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
};

inline constexpr std::array kCounterNames{
    "tx_packets",   "tx_errors",         "rx_packets",    "rx_malformed",       "rx_icrc_errors",
    "rx_no_qp",     "rx_no_buffer",      "rx_duplicates", "rx_out_of_sequence", "retransmissions",
    "ack_timeouts", "rnr_naks_received", "local_copies",  "gsi_rx_dropped",     "pi_errors",
};
static_assert(kCounterNames.size() == static_cast<size_t>(Counter::PiErrors) + 1);

// One descriptor reads one counter.
struct CounterQuery : BodyWords {};
inline constexpr Field<CounterQuery, 7, 0, Counter> COUNTER_INDEX{};
inline constexpr Field<CounterQuery, 127, 64> COUNTER_VALUE{};

}  // namespace hnsx::hw
