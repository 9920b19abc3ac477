// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Every event in every state of a MAD.
#include "driver/mad/state.hpp"

#include "harness/test.hpp"

namespace hnsx::driver {
namespace {

TEST(mad_state, every_event_in_every_state) {
  using enum MadState;
  constexpr auto kIllegal = static_cast<MadState>(0xff);
  // Post, Timeout, Transmit, Answer, Cancel, Expire, GiveUp
  constexpr MadState kTable[][7] = {
      {Queued, kIllegal, kIllegal, kIllegal, kIllegal, kIllegal, kIllegal},    // New
      {Queued, Queued, Sent, Answered, Cancelled, Done, Failed},               // Queued
      {Requeued, Requeued, Sent, Answered, Cancelled, Done, Failed},           // Requeued
      {Sent, Requeued, kIllegal, Answered, Cancelled, Done, Failed},           // Sent
      {Answered, Answered, kIllegal, Answered, Cancelled, Done, kIllegal},     // Answered
      {Failed, Failed, kIllegal, Answered, Cancelled, Done, kIllegal},         // Failed
      {kIllegal, kIllegal, kIllegal, kIllegal, kIllegal, kIllegal, kIllegal},  // Cancelled
      {kIllegal, kIllegal, kIllegal, kIllegal, kIllegal, kIllegal, kIllegal},  // Done
  };
  static_assert(std::size(kTable) == static_cast<size_t>(Done) + 1);
  static_assert(std::size(kTable[0]) == static_cast<size_t>(MadEvent::GiveUp) + 1);

  for (size_t state = 0; state < std::size(kTable); state++) {
    for (size_t event = 0; event < std::size(kTable[0]); event++) {
      const MadStep outcome = step(static_cast<MadState>(state), static_cast<MadEvent>(event));
      const bool legal = kTable[state][event] != kIllegal;
      EXPECT_EQ(outcome.legal, legal);
      EXPECT_EQ(outcome.next, legal ? kTable[state][event] : static_cast<MadState>(state));
    }
  }
}

}  // namespace
}  // namespace hnsx::driver
