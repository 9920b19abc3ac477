// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A notice is a MAD that the driver sends to its own host's CM about a REQ. An MRA makes the CM
// wait longer for the answer, and a REJ ends the wait. Neither reaches the wire.
#pragma once

#include <algorithm>

#include "driver/mad/message.hpp"

namespace hnsx::driver {

// The CM then retries every 2^18 ms, which gives a REQ about an hour. It heeds only the first MRA,
// so this must not be below the 24 that a Linux peer may send later.
inline constexpr u8 kServiceTimeout = 26;

// It stands in for the transaction ID, which the CM does not match on.
inline constexpr std::array<u8, 8> kNoticeMark{'h', 'n', 's', 'x', 'n', 'o', 't', 'e'};
inline constexpr size_t kNoticeMarkAt = 8;

constexpr bool is_notice(const MadBytes& mad) {
  return std::equal(kNoticeMark.begin(), kNoticeMark.end(), mad.begin() + kNoticeMarkAt);
}

// `message` is Mra or Rej. The fields left zero say that it is about a REQ.
constexpr MadBytes notice_about(const MadBytes& req, CmMessage message) {
  constexpr size_t kVersionsAndMethod = 4, kAttributeLowAt = 17, kSenderAt = 24, kReceiverAt = 28;
  constexpr size_t kServiceTimeoutAt = 33, kReasonLowAt = 35;
  // The CM matches a REJ for a timeout by the peer's ID, and so would not find a REQ with it.
  constexpr u8 kNoResources = 3;

  MadBytes notice{};
  std::copy_n(req.begin(), kVersionsAndMethod, notice.begin());
  std::ranges::copy(kNoticeMark, notice.begin() + kNoticeMarkAt);
  notice[kAttributeLowAt] = static_cast<u8>(message);
  std::copy_n(req.begin() + kSenderAt, sizeof(u32), notice.begin() + kReceiverAt);
  if (message == CmMessage::Mra)
    notice[kServiceTimeoutAt] = kServiceTimeout << 3;
  else
    notice[kReasonLowAt] = kNoResources;
  return notice;
}

}  // namespace hnsx::driver
