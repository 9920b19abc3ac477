// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// When an RC requester sends again, and when it gives up.
#pragma once

#include <algorithm>

#include "hw/types.hpp"

namespace hnsx::engine {

enum class RetryState : u8 {
  Flowing,
  Resending,  // went back after a loss, and has had no acknowledgement since
  RnrWait,
};

enum class RetryEvent : u8 {
  Progress,
  SequenceNak,
  ResponseMissing,  // a later acknowledgement overtook the answer to a READ or an atomic
  RnrNak,
  TimerExpired,
};

enum class RetryAction : u8 { None, Resend, ResendAfterRnr, Resume };

struct RetryStep {
  RetryState next;
  RetryAction action;
};

constexpr RetryStep step(RetryState now, RetryEvent event) {
  using enum RetryState;
  const RetryStep stay{now, RetryAction::None};
  const RetryStep resend{Resending, RetryAction::Resend};
  switch (event) {
    case RetryEvent::Progress:
      return {Flowing, RetryAction::Resume};
    case RetryEvent::SequenceNak:
      return now == RnrWait ? stay : resend;
    case RetryEvent::ResponseMissing:
      return now == Flowing ? resend : stay;
    case RetryEvent::RnrNak:
      return now == RnrWait ? stay : RetryStep{RnrWait, RetryAction::ResendAfterRnr};
    case RetryEvent::TimerExpired:
      return now == RnrWait ? RetryStep{Flowing, RetryAction::Resume} : resend;
  }
  return stay;
}

// Every packet after a gap shows the same gap; it must cost one retry, not all of them.
static_assert(step(RetryState::Resending, RetryEvent::ResponseMissing).action == RetryAction::None);
// The peer chose the delay, and only its end or an acknowledgement cuts it short.
static_assert(step(RetryState::RnrWait, RetryEvent::SequenceNak).next == RetryState::RnrWait);

inline constexpr u8 kEndlessRnrRetries = 7;

// A software peer can be off its CPU for a scheduler tick or two, so shorter timeouts would only
// burn retries.
inline constexpr u64 kShortestAckTimeout = 10'000'000;

// In nanoseconds. Code 0 means no timeout, and is the caller's to handle.
constexpr u64 ack_timeout(u8 code) { return std::max(u64{4096} << code, kShortestAckTimeout); }

// In nanoseconds. From code 2 the delays go 20, 30, 40, 60, 80, 120 us and so on; 0 counts as 32.
constexpr u64 rnr_delay(u8 code) {
  if (code == 1) return 10'000;
  const u32 steps = (code == 0 ? 32 : code) - 2;
  return u64{steps % 2 == 0 ? 20'000U : 30'000U} << (steps / 2);
}

static_assert(rnr_delay(12) == 640'000 && rnr_delay(31) == 491'520'000);
static_assert(rnr_delay(0) == 655'360'000);

}  // namespace hnsx::engine
