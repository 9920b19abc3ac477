// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What flow control needs to know of a MAD. On RoCE only the connection manager's matter.
#pragma once

#include <optional>

#include "hw/types.hpp"

namespace hnsx::driver {

using MadBytes = std::array<u8, 256>;

// The attribute IDs of the CM class.
enum class CmMessage : u16 {
  Req = 0x10,
  Mra = 0x11,
  Rej = 0x12,
  Rep = 0x13,
  Rtu = 0x14,
  Dreq = 0x15,
  Drep = 0x16,
  SidrReq = 0x17,
  SidrRep = 0x18,
};

struct CmHeader {
  // These take a credit. A REP is solicited too, but two hosts whose windows were full of REQs
  // would block each other's.
  constexpr bool is_request() const {
    return message == CmMessage::Req || message == CmMessage::Dreq || message == CmMessage::SidrReq;
  }

  constexpr bool answers(CmMessage request) const {
    using enum CmMessage;
    if (request == Req) return message == Rep || message == Rej || message == Mra;
    if (request == Dreq) return message == Drep || message == Rej || message == Dreq;
    return message == SidrRep;
  }

  CmMessage message;
  // The CM matches on these, not on the transaction ID.
  u32 sender_id;
  u32 receiver_id;
};

constexpr std::optional<CmHeader> cm_header_of(const MadBytes& mad) {
  constexpr u8 kCmClass = 0x07;
  constexpr size_t kClassAt = 1, kAttributeAt = 16, kDataAt = 24;
  const auto big_endian = [&mad](size_t at, size_t bytes) {
    u32 value = 0;
    for (size_t i = 0; i < bytes; i++) value = value << 8 | mad[at + i];
    return value;
  };
  if (mad[kClassAt] != kCmClass) return std::nullopt;
  const auto message = static_cast<CmMessage>(big_endian(kAttributeAt, 2));
  const u32 first_id = big_endian(kDataAt, 4);
  return CmHeader{message, first_id,
                  message == CmMessage::SidrRep ? first_id : big_endian(kDataAt + 4, 4)};
}

}  // namespace hnsx::driver
