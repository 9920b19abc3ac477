// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The engine's counters. A QP counts in one set: number 0, or the one in its QPCEX_COUNTER_SET.
#pragma once

#include <algorithm>

#include "hw/types.hpp"

namespace hnsx::hw {

enum class Counter : u8 {
  TxPackets,
  TxBytes,
  TxMulticast,
  TxErrors,
  RxPackets,
  RxBytes,
  RxMulticast,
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
  LocalBytes,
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
  RxIcmpErrors,
  DuplicateRequests,
  EarlyRequests,
  EarlyResponses,
  SequenceNaksReceived,
  RxWrites,
  RxReads,
  RxAtomics,
  SendErrors,
  SendFlushes,
  SendsDenied,
  SendsInvalid,
  RnrRetriesExceeded,
  RetriesExceeded,
  ReceiveErrors,
  ReceiveFlushes,
  ReceivesTooShort,
  RequestsDenied,
};

inline constexpr u32 kCounters = static_cast<u32>(Counter::RequestsDenied) + 1;

struct CounterName {
  Counter counter;
  const char* name;
  bool of_qps = true;  // otherwise only set 0 has it
};

// As users see them. The first are in the order of the counters.
inline constexpr CounterName kCounterNames[] = {
    {Counter::TxPackets, "tx_packets"},
    {Counter::TxBytes, "tx_bytes"},
    {Counter::TxMulticast, "tx_multicast"},
    {Counter::TxErrors, "tx_errors"},
    {Counter::RxPackets, "rx_packets"},
    {Counter::RxBytes, "rx_bytes"},
    {Counter::RxMulticast, "rx_multicast", false},
    {Counter::RxMalformed, "rx_malformed"},
    {Counter::RxIcrcErrors, "rx_icrc_errors"},
    {Counter::RxNoQp, "rx_no_qp"},
    {Counter::RxNoBuffer, "rx_no_buffer"},
    {Counter::RxDuplicates, "rx_duplicates"},
    {Counter::RxOutOfSequence, "rx_out_of_sequence"},
    {Counter::Retransmissions, "retransmissions"},
    {Counter::AckTimeouts, "ack_timeouts"},
    {Counter::RnrNaksReceived, "rnr_naks_received"},
    {Counter::LocalCopies, "local_copies"},
    {Counter::LocalBytes, "local_bytes"},
    {Counter::GsiRxDropped, "gsi_rx_dropped"},
    {Counter::PiErrors, "pi_errors", false},
    {Counter::RxRefused, "rx_refused"},
    {Counter::TailProbes, "tail_probes"},
    {Counter::CongestionEvents, "congestion_events", false},
    {Counter::RxEcnMarks, "rx_ecn_marks"},
    {Counter::TxCnps, "tx_cnps"},
    {Counter::RxCnps, "rx_cnps"},
    {Counter::GsoFallbacks, "gso_fallbacks", false},
    {Counter::RxNoAddress, "rx_no_address", false},
    {Counter::RxNotReady, "rx_not_ready"},
    {Counter::RxWrongPeer, "rx_wrong_peer"},
    {Counter::RxWrongNamespace, "rx_wrong_namespace"},
    {Counter::RxWrongQkey, "rx_wrong_qkey"},
    {Counter::RxTooLong, "rx_too_long"},
    {Counter::RxNoMemory, "rx_no_memory", false},
    {Counter::TxNoAddress, "tx_no_address"},
    {Counter::TxNoRoute, "tx_no_route"},
    {Counter::TxTooLong, "tx_too_long"},
    {Counter::TxFiltered, "tx_filtered"},
    {Counter::TxNoRoom, "tx_no_room"},
    {Counter::TxNoMemory, "tx_no_memory"},
    {Counter::RxNoPage, "rx_no_page"},
    {Counter::CqOverruns, "cq_overruns", false},
    {Counter::RxIcmpErrors, "rx_icmp_errors", false},
    // From here on the names are mlx5's, which dashboards know.
    {Counter::DuplicateRequests, "duplicate_request"},
    {Counter::EarlyRequests, "out_of_sequence"},
    {Counter::EarlyResponses, "implied_nak_seq_err"},
    {Counter::SequenceNaksReceived, "packet_seq_err"},
    {Counter::RxWrites, "rx_write_requests"},
    {Counter::RxReads, "rx_read_requests"},
    {Counter::RxAtomics, "rx_atomic_requests"},
    {Counter::SendErrors, "req_cqe_error"},
    {Counter::SendFlushes, "req_cqe_flush_error"},
    {Counter::SendsDenied, "req_remote_access_errors"},
    {Counter::SendsInvalid, "req_remote_invalid_request"},
    {Counter::RnrRetriesExceeded, "req_rnr_retries_exceeded"},
    {Counter::RetriesExceeded, "req_transport_retries_exceeded"},
    {Counter::ReceiveErrors, "resp_cqe_error"},
    {Counter::ReceiveFlushes, "resp_cqe_flush_error"},
    {Counter::ReceivesTooShort, "resp_local_length_error"},
    {Counter::RequestsDenied, "resp_remote_access_errors"},
    // Its names for some of the above.
    {Counter::AckTimeouts, "local_ack_timeout_err"},
    {Counter::RxNoBuffer, "out_of_buffer"},
    {Counter::RnrNaksReceived, "rnr_nak_retry_err"},
    {Counter::TxCnps, "np_cnp_sent"},
    {Counter::RxEcnMarks, "np_ecn_marked_roce_packets"},
    {Counter::RxCnps, "rp_cnp_handled"},
    {Counter::RxIcrcErrors, "rx_icrc_encapsulated"},
};
static_assert(std::ranges::is_sorted(kCounterNames, kCounterNames + kCounters, {},
                                     &CounterName::counter) &&
              kCounterNames[kCounters - 1].counter == Counter::RequestsDenied);

constexpr const char* name_of(Counter counter) {
  return kCounterNames[static_cast<u32>(counter)].name;
}

// The answer to MailboxOp::QueryCounterSet.
struct CounterValues : std::array<u64, kCounters> {
  constexpr u64 of(Counter counter) const { return (*this)[static_cast<u32>(counter)]; }
};

inline constexpr u32 kCounterSets = 0xffff;
// As a tag: the sum of all the sets that there are, or have been.
inline constexpr u32 kAllCounterSets = kCounterSets;

}  // namespace hnsx::hw
