// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What has gone wrong lately, as MailboxOp::QueryFailures gives it with Extension::Reasons.
#pragma once

#include "hw/field.hpp"
#include "hw/mailbox.hpp"
#include "hw/reason.hpp"

namespace hnsx::hw {

// The operation's tag.
enum class FailureList : u8 {
  FailedQps,
  Recurring,  // what happens again and again, and leaves the QP running: drops and RNR NAKs
};

struct FailureEntry : Words<64> {};
inline constexpr Field<FailureEntry, 7, 0, Reason> FAILURE_REASON{};  // None: the entry is unused
inline constexpr Field<FailureEntry, 31, 8> FAILURE_QPN{};
inline constexpr Field<FailureEntry, 55, 32> FAILURE_REMOTE_QPN{};  // 0 if it is not known
// Of the request that an RNR NAK is about, so that one which makes progress is told from one stuck.
inline constexpr Field<FailureEntry, 87, 64> FAILURE_PSN{};
inline constexpr Field<FailureEntry, 127, 96> FAILURE_COUNT{};
inline constexpr Octets<FailureEntry, 255, 128, Gid> FAILURE_PEER{};
inline constexpr Field<FailureEntry, 319, 256> FAILURE_NETNS{};
// By the device's clock.
inline constexpr Field<FailureEntry, 383, 320> FAILURE_FIRST_AT{};
inline constexpr Field<FailureEntry, 447, 384> FAILURE_LAST_AT{};

// In no order.
using FailureEntries = std::array<FailureEntry, kMailboxSize / sizeof(FailureEntry)>;

}  // namespace hnsx::hw
