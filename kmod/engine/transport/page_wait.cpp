// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/transport/page_wait.hpp"

#include "os/timer.h"

namespace hnsx::engine {

using namespace hw;

namespace {

// Longer than a fault takes with a disk, and shorter than a requester's retries usually last.
constexpr u64 kPatience = 50'000'000;
constexpr u64 kLongestWait = 1'000'000'000;
constexpr u64 kPauseForMemory = 10'000'000;

constexpr u64 kTick = 1000;  // of a clock that fits 32 bits

u32 ticks() { return hnsx_now() / kTick; }

}  // namespace

u64 PageWait::waited() const { return (ticks() - since_) * kTick; }

bool PageWait::is_overdue() const { return waited() >= kPatience; }
bool PageWait::is_stuck() const { return waited() >= kLongestWait; }

[[gnu::cold, gnu::noinline]] bool PageWait::hold(const Cursor& cursor, Part part,
                                                 EventSource& events) {
  const PageFault& fault = *cursor.absent_page();
  const u64 page = hr_reg_read(fault, FAULT_ADDRESS) >> kPageShift;
  const u32 key = hr_reg_read(fault, FAULT_KEY);
  if (phase() == Phase::Denied && page == page_ && key == key_ && cursor.writes() == writes_ &&
      !holds_any()) {
    state_ = state_of(0, Phase::Mapped);
    return false;
  }

  const bool has_asked = holds_any();
  held_ |= part;
  if (has_asked) return true;
  page_ = page;
  key_ = key;
  writes_ = cursor.writes();
  since_ = ticks();
  // An earlier QP with this number may still have an answer on its way.
  const u16 token = next_serial();
  state_ = state_of(token, Phase::Asked);
  if (!events.post_page_fault(fault, writes_, token)) state_ = state_of(token, Phase::Later);
  return true;
}

bool PageWait::answer(u16 token, PageAnswer answer) {
  u32 asked = state_of(token, Phase::Asked);
  const auto phase = static_cast<Phase>(std::min(answer, PageAnswer::Later));
  return state_.compare_exchange_strong(asked, state_of(token, phase));
}

u64 PageWait::retry_time() const {
  if (!holds_any() || phase() != Phase::Later) return 0;
  return hnsx_now() + kPauseForMemory - std::min(waited(), kPauseForMemory);
}

bool PageWait::end_if_answered() {
  const Phase now = phase();
  if (now == Phase::Asked || (now == Phase::Later && waited() < kPauseForMemory)) return false;
  held_ = 0;
  return true;
}

}  // namespace hnsx::engine
