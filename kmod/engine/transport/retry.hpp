// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// When an RC requester sends again, and when it gives up.
#pragma once

#include <algorithm>

#include "hw/types.hpp"

namespace hnsx::engine {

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

// Times a requester's wait for an answer.
//
// The first timeout has probes within it, at growing intervals, which use no retry. Each further
// timeout is twice as long, up to the fourfold that the specification allows.
class RetryTimer {
 public:
  static constexpr u32 kMostProbes = 8;
  static constexpr u32 kLongestStretch = 4;

  // In nanoseconds; 0 for none.
  struct Periods {
    u64 timeout;
    u64 probe;
    u64 jitter = 0;  // a small part of the timeout, by which each is moved within its bounds
  };

  enum class Due : u8 { Nothing, Probe, Timeout };

  constexpr bool is_running() const { return started_ != 0; }
  constexpr u64 started() const { return started_; }
  constexpr u32 probes() const { return probes_; }
  constexpr u32 timeouts() const { return timeouts_; }

  constexpr void start(u64 now) { started_ = now; }
  constexpr void stop() {
    started_ = probes_ = 0;
    is_suspended_ = false;
  }
  constexpr void reset() { *this = {}; }

  // While it is suspended no time counts, and it may only be stopped or reset.
  constexpr void set_suspended(bool suspended, u64 now) {
    if (suspended == is_suspended_ || !is_running()) return;
    is_suspended_ = suspended;
    started_ = now + 1 - started_;  // the time that has run, plus one; and back again
  }

  // While it is running. 0 for never.
  constexpr u64 deadline(const Periods& periods) const {
    const u64 wait = has_probe_left(periods) ? probe_wait(periods) : timeout_wait(periods);
    return wait == 0 ? 0 : started_ + wait;
  }

  constexpr Due due(const Periods& periods, u64 now) const {
    const u64 at = is_running() ? deadline(periods) : 0;
    if (at == 0 || now < at) return Due::Nothing;
    return has_probe_left(periods) ? Due::Probe : Due::Timeout;
  }

  constexpr void count_probe() { probes_++; }

  constexpr void count_timeout() {
    stop();
    timeouts_++;
  }

 private:
  constexpr u64 probe_wait(const Periods& periods) const {
    return periods.probe * ((2U << probes_) - 1);
  }

  // On a path that is slower than the timeout, even the first is stretched, to leave time for a
  // probe.
  constexpr u64 timeout_wait(const Periods& periods) const {
    return std::min((std::max(periods.timeout, 2 * periods.probe) << timeouts_) + periods.jitter,
                    kLongestStretch * periods.timeout - periods.jitter);
  }

  constexpr bool has_probe_left(const Periods& periods) const {
    return periods.probe != 0 && timeouts_ == 0 && probes_ < kMostProbes &&
           (periods.timeout == 0 || probe_wait(periods) < timeout_wait(periods));
  }

  u64 started_ = 0;
  u8 probes_ = 0;
  u8 timeouts_ = 0;
  bool is_suspended_ = false;
};

}  // namespace hnsx::engine
