// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The InfiniBand transport headers (BTH and what follows it), decoded.
#pragma once

#include <optional>
#include <span>

#include "engine/congestion/ecn.hpp"
#include "hw/qpc.hpp"

namespace hnsx::engine {

enum class Operation : u8 {
  Send,
  Write,
  Read,  // from here to Flush, a request has a reply of its own
  CompareSwap,
  FetchAdd,
  WideCompareSwap,  // the wide ones are our own, and carry their values as payload
  WideFetchAdd,
  AtomicWrite,
  Flush,
  Unsupported,  // a reliable request that we do not know
  Oversized,    // one that is longer than the path MTU; in no packet
  ReadResponse,
  Ack,
  AtomicAck,
  WideAtomicAck,
  Datagram,
  Cnp,  // a congestion notification, which belongs to no service and has no PSN
};

constexpr const char* name_of(Operation operation) {
  constexpr const char* kNames[] = {"send",
                                    "write",
                                    "read",
                                    "compare_swap",
                                    "fetch_add",
                                    "wide_compare_swap",
                                    "wide_fetch_add",
                                    "atomic_write",
                                    "flush",
                                    "unsupported",
                                    "oversized",
                                    "read_response",
                                    "ack",
                                    "atomic_ack",
                                    "wide_atomic_ack",
                                    "datagram",
                                    "cnp"};
  static_assert(std::size(kNames) == static_cast<size_t>(Operation::Cnp) + 1);
  return kNames[static_cast<u8>(operation)];
}

constexpr bool is_wide(Operation request) {
  return request == Operation::WideCompareSwap || request == Operation::WideFetchAdd;
}

// A wide addition carries its addend; a wide swap the new value, then the one to compare with.
constexpr u32 operand_bytes(Operation request, u32 width) {
  return request == Operation::WideCompareSwap ? 2 * width : width;
}

// As in "SEND Last with Immediate": what the last packet of a message brings besides its payload.
enum class OpcodeSuffix : u8 { None, Immediate, Invalidate };

// The AETH syndrome: a kind in the top three bits, and a detail below.
enum class AckKind : u8 { Ack = 0x00, RnrNak = 0x20, Nak = 0x60 };
enum class NakCode : u8 { Sequence, InvalidRequest, RemoteAccess, RemoteOperation };
inline constexpr u8 kAckDetailMask = 0x1f;
inline constexpr u8 kPlainAck = 0x1f;  // its credit count says "no end-to-end flow control"

constexpr u8 syndrome_of(AckKind kind, u8 detail) { return static_cast<u8>(kind) | detail; }
constexpr u8 syndrome_of(NakCode code) { return syndrome_of(AckKind::Nak, static_cast<u8>(code)); }

inline constexpr u32 kSelectivityShift = 4;

// On the network a header covers one packet. Within the engine it may cover a run of them, as long
// as `length` says.
struct Header {
  Operation operation = Operation::Unsupported;
  hw::Service connection = hw::Service::Rc;  // a datagram has none, and ignores this
  bool first = true;
  bool last = true;
  OpcodeSuffix suffix = OpcodeSuffix::None;
  bool solicited = false;
  bool ack_request = false;
  bool resent = false;        // in no header
  bool rxe_icrc = false;      // of a FLUSH; see icrc.hpp
  Ecn ecn = Ecn::NotCapable;  // in the IP header
  u8 syndrome = kPlainAck;
  u8 flush = 0;  // the FETH: the selectivity, above four bits of placement
  u32 dest_qpn = 0;
  u32 psn = 0;
  u32 length = 0;  // of the payload
  u32 immediate_or_key = 0;
  u32 msn = 0;
  u32 qkey = 0;
  u32 source_qpn = 0;
  u32 srqn = 0;
  u32 rkey = 0;
  u32 dma_length = 0;
  u64 address = 0;
  u64 swap_add = 0;
  u64 compare = 0;
  u64 original = 0;

  hw::Service service() const {
    return operation == Operation::Datagram ? hw::Service::Ud : connection;
  }

  // Of a request: whether it takes more than an ACK to answer.
  bool needs_reply() const { return operation != Operation::Send && operation != Operation::Write; }

  constexpr bool is_response() const {
    return operation == Operation::ReadResponse || operation == Operation::Ack ||
           operation == Operation::AtomicAck || operation == Operation::WideAtomicAck;
  }
};

inline constexpr u32 kBthSize = 12;
inline constexpr u32 kCnpPayload = 16;  // reserved, and zero

// Bytes from the start of the BTH to the payload, and from the payload to a multiple of four.
u32 encoded_size(const Header& header);
constexpr u32 padding_for(u32 length) { return -length % 4; }

void encode(const Header& header, u8* bytes);

// What a look at the BTH tells, before any check.
struct Label {
  u32 dest_qpn;
  bool first;
  bool last;
  bool asks_for_reply;
};

std::optional<Label> label_of(std::span<const u8> bytes);

// `bytes` runs from the BTH to the end of the padding. Gives where the payload
// starts, or nothing for a malformed packet.
std::optional<u32> decode(std::span<const u8> bytes, Header& header);

}  // namespace hnsx::engine
