// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Notices a path on which GSO batches are lost, though single packets get through.
//
// A batch carries a UDP checksum, and its ICRCs rely on the NIC to count the IPv4 ID up. A peer or
// a NIC may do neither. Resent packets always go singly, so the sign is that about as many packets
// are resent as were batched. Heavy loss looks the same, so a trial without batches decides.
#pragma once

#include "hw/types.hpp"

namespace hnsx::engine {

// What one turn has sent.
struct TurnTotals {
  u32 batches;
  u32 batched;  // packets that followed the first of a batch
  u32 packets;
  u32 resent;
};

class BatchMonitor {
 public:
  static constexpr u32 kBatchesPerPeriod = 4;
  static constexpr u32 kBadPeriodsBeforeTrial = 3;
  static constexpr u32 kCleanRun = 256;  // packets with none resent, which pass the trial
  static constexpr u32 kLongestTrial = 2048;
  static constexpr u64 kRetryAfterNs = 60'000'000'000;

  constexpr bool allows_batches() const { return state_ == State::Batching; }

  // True if batches have just been found not to work.
  constexpr bool add(const TurnTotals& turn, u64 now) {
    switch (state_) {
      case State::Batching:
        watch(turn);
        return false;
      case State::Trial:
        return judge(turn, now);
      case State::Off:
        if (now - off_since_ > kRetryAfterNs) *this = {};
        return false;
    }
    return false;
  }

 private:
  enum class State : u8 { Batching, Trial, Off };

  // A period ends with the first batch of the next, so that its own losses have had time to show.
  constexpr void watch(const TurnTotals& turn) {
    period_.resent += turn.resent;
    if (turn.batches != 0 && period_.batches >= kBatchesPerPeriod) {
      bad_periods_ = 4 * period_.resent >= 3 * period_.batched ? bad_periods_ + 1 : 0;
      period_ = {};
    }
    period_.batches += turn.batches;
    period_.batched += turn.batched;
    if (bad_periods_ == kBadPeriodsBeforeTrial) state_ = State::Trial;
  }

  constexpr bool judge(const TurnTotals& turn, u64 now) {
    period_.packets += turn.packets;
    clean_run_ = turn.resent != 0 ? 0 : clean_run_ + turn.packets;
    if (clean_run_ >= kCleanRun) {
      state_ = State::Off;
      off_since_ = now;
    } else if (period_.packets >= kLongestTrial) {
      *this = {};
    }
    return state_ == State::Off;
  }

  State state_ = State::Batching;
  u8 bad_periods_ = 0;
  u32 clean_run_ = 0;
  TurnTotals period_{};
  u64 off_since_ = 0;
};

}  // namespace hnsx::engine
