// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/datapath/early_frames.hpp"

#include <utility>

#include "engine/transport/psn.hpp"
#include "os/timer.h"

namespace hnsx::engine {

[[gnu::cold, gnu::noinline]] void EarlyFrames::keep(Arrival arrival, u32 psn, u32 expected,
                                                    Tally& of_device) {
  const s32 ahead = psn_distance(expected, psn);
  if (ahead < 0 || ahead > s32{kFurthestAhead} || of_device.load() >= kMostInDevice) return;

  // Nearly always it goes at the end.
  const bool is_furthest = empty() || psn_distance(furthest_->psn, psn) > 0;
  hnsx_arrival* before = empty() ? arrival.get() : furthest_;
  while (!is_furthest && psn_distance(before->next->psn, psn) > 0) before = before->next;
  if (!is_furthest && before->next->psn == psn) return;

  arrival->psn = psn;
  arrival->deadline = 0;
  arrival->next = arrival.get();
  std::swap(arrival->next, before->next);
  hnsx_arrival* const kept = arrival.release();
  if (is_furthest) furthest_ = kept;
  of_device++;
}

bool EarlyFrames::append(Arrival arrival, Tally& of_device) {
  const u32 psn = empty() ? 0 : (furthest_->psn + 1) & kPsnMask;
  keep(std::move(arrival), psn, nearest_psn().value_or(0), of_device);
  return !empty() && furthest_->psn == psn;
}

Arrival EarlyFrames::take(u32 expected, Tally& of_device) {
  while (!empty() && psn_distance(expected, furthest_->next->psn) <= 0)
    if (Arrival arrival = pop(of_device); arrival->psn == expected) return arrival;
  return {};
}

u64 EarlyFrames::deadline() {
  u64& deadline = furthest_->next->deadline;
  if (deadline == 0) deadline = hnsx_now() + kLongestWait;
  return deadline;
}

Arrival EarlyFrames::pop(Tally& of_device) {
  of_device--;
  hnsx_arrival* const nearest = furthest_->next;
  furthest_->next = nearest->next;
  if (nearest == furthest_) furthest_ = nullptr;
  return Arrival(nearest);
}

u32 EarlyFrames::clear(Tally& of_device) {
  u32 count = 0;
  for (; !empty(); count++) pop(of_device);
  return count;
}

}  // namespace hnsx::engine
