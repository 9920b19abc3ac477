// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The life of one solicited MAD under flow control.
#pragma once

#include "hw/types.hpp"

namespace hnsx::driver {

enum class MadState : u8 {
  New,
  Queued,    // in the backlog, and the peer has never seen it
  Requeued,  // in the backlog again, after a timeout
  Sent,      // it holds a credit
  Answered,  // remembered, since the CM may time out before it has read the answer
  Failed,    // the driver has given it up, and has yet to tell the CM
  // A MAD in these states is freed.
  Cancelled,
  Done,
};

constexpr const char* name_of(MadState state) {
  constexpr const char* kNames[] = {"new",      "queued", "requeued",  "sent",
                                    "answered", "failed", "cancelled", "done"};
  return kNames[static_cast<u8>(state)];
}

enum class MadEvent : u8 {
  Post,      // the CM posts it, for the first time or before the peer has had time to answer
  Timeout,   // the peer has had time to answer, and it is to be sent again
  Transmit,  // its turn has come
  Answer,
  Cancel,  // the CM has given it up or been told to, or its source address or QP1 has gone
  Expire,  // it has been in its state for too long
  GiveUp,  // it is deferred, and the peer has not answered in the time that the CM would allow
};

struct MadStep {
  MadState next;
  bool legal = true;
};

constexpr MadStep step(MadState now, MadEvent event) {
  using enum MadState;
  const MadStep stay{now}, illegal{now, false};
  if (now == Cancelled || now == Done) return illegal;
  if (now == New) return event == MadEvent::Post ? MadStep{Queued} : illegal;

  switch (event) {
    case MadEvent::Post:
      return stay;
    case MadEvent::Timeout:
      return now == Sent ? MadStep{Requeued} : stay;
    case MadEvent::Transmit:
      return now == Queued || now == Requeued ? MadStep{Sent} : illegal;
    case MadEvent::Answer:
      return {Answered};
    case MadEvent::Cancel:
      return {Cancelled};
    case MadEvent::Expire:
      return {Done};
    case MadEvent::GiveUp:
      return now == Answered || now == Failed ? illegal : MadStep{Failed};
  }
  return illegal;
}

}  // namespace hnsx::driver
