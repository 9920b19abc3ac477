// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/datapath/early_frames.hpp"

#include <utility>

#include "engine/transport/psn.hpp"
#include "os/timer.h"

namespace hnsx::engine {

void EarlyFrames::keep(Arrival arrival, u32 psn, u32 expected) {
  const s32 ahead = psn_distance(expected, psn);
  if (ahead <= 0 || ahead > s32{kFurthestAhead} || tally_.load() >= kMostInDevice) return;

  hnsx_arrival** link = &nearest_;
  while (*link && psn_distance((*link)->psn, psn) > 0) link = &(*link)->next;
  if (*link && (*link)->psn == psn) return;
  arrival->psn = psn;
  arrival->next = *link;
  *link = arrival.release();
  tally_++;
}

Arrival EarlyFrames::take(u32 expected) {
  while (nearest_ && psn_distance(expected, nearest_->psn) <= 0)
    if (Arrival arrival = pop(); arrival->psn == expected) return arrival;
  return {};
}

u64 EarlyFrames::expire() {
  const u64 now = hnsx_now();
  if (deadline_ == 0) deadline_ = now + kLongestWait;
  if (now >= deadline_) clear();
  return deadline_;
}

Arrival EarlyFrames::pop() {
  tally_--;
  deadline_ = 0;
  return Arrival(std::exchange(nearest_, nearest_->next));
}

void EarlyFrames::clear() {
  while (nearest_) pop();
}

}  // namespace hnsx::engine
