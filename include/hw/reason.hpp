// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Why work failed, or packets were dropped. With Extension::Reasons, a failed CQE has one in
// CQE_SUB_STATUS. Users see the numbers, so none ever changes.
#pragma once

#include "hw/types.hpp"

namespace hnsx::hw {

enum class Reason : u8 {
  None = 0,

  // Of the QP as a whole.
  MovedToError = 0x01,
  DeviceLost = 0x02,
  CqOverrun = 0x03,
  Memlock = 0x04,

  // Of its own work requests.
  LkeyUnknown = 0x10,
  LkeyWrongPd = 0x11,
  LkeyRightMissing = 0x12,
  LkeyOutOfRange = 0x13,
  LkeyUnmapped = 0x14,
  BadRequest = 0x15,
  BadLength = 0x16,
  KeyChangeRefused = 0x17,
  ReceiveTooShort = 0x18,

  // Of packets that could not be sent.
  NoAddress = 0x20,
  NoRoute = 0x21,
  RouteTooNarrow = 0x22,
  LocalFirewall = 0x23,
  HostQueueFull = 0x24,

  // Of packets that were not answered.
  PeerSilent = 0x30,
  PeerQpSilent = 0x31,
  PeerUnreachable = 0x32,
  PeerNotListening = 0x33,
  RemoteFirewall = 0x34,
  HopTooNarrow = 0x35,
  LargePacketsLost = 0x36,
  HopLimitExceeded = 0x37,
  PsnsDiffer = 0x38,

  // Of the peer's answers.
  PeerHasNoReceive = 0x40,
  PeerDeniedAccess = 0x41,
  PeerFoundInvalid = 0x42,
  PeerFailed = 0x43,
  BadResponse = 0x44,

  // Of the peer's requests.
  RkeyUnknown = 0x50,
  RkeyWrongPd = 0x51,
  RkeyRightMissing = 0x52,
  RkeyOutOfRange = 0x53,
  RkeyUnmapped = 0x54,
  WindowOfOtherQp = 0x55,
  QpRightMissing = 0x56,
  PathMtusDiffer = 0x57,
  TooManyReads = 0x58,
  Misaligned = 0x59,
  MalformedRequest = 0x5a,
  InvalidationDenied = 0x5b,
  SrqUnknown = 0x5c,

  // Of packets that were dropped.
  NoReceivePosted = 0x60,
  NoSuchQp = 0x61,
  QpNotReady = 0x62,
  WrongPeer = 0x63,
  WrongQkey = 0x64,
  WrongNamespace = 0x65,
  UnknownAddress = 0x66,
  BadIcrc = 0x67,
};

// A card's own codes, which its maker does not publish, reach users as they are. Ours lie above.
inline constexpr u32 kFirstReasonError = 0x100;

constexpr u32 vendor_error_of(Reason reason) {
  return kFirstReasonError + static_cast<u32>(reason);
}

}  // namespace hnsx::hw
