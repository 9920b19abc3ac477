// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A received frame, which is the engine's until it lets go.
#pragma once

#include <atomic>
#include <memory>

#include "engine/net/port.h"
#include "engine/transport/frame.hpp"
#include "hw/counters.hpp"

namespace hnsx::engine {

struct FreeArrival {
  void operator()(hnsx_arrival* arrival) const { hnsx_arrival_free(arrival); }
};

using Arrival = std::unique_ptr<hnsx_arrival, FreeArrival>;

inline Frame frame_of(const hnsx_arrival& arrival) {
  return {{arrival.outer, arrival.outer_length}, {arrival.inner, arrival.inner_length}};
}

inline u32 packets_in(const hnsx_arrival& arrival) { return 1 + arrival.following; }

inline Recipient recipient_of(const hnsx_arrival& arrival) {
  if (arrival.to_group) return {arrival.vlan, {}};
  return {arrival.vlan, arrival.gid_index};
}

// The kernel's monitors then see it go as a drop. A frame for a group may be of use to others.
inline void mark_dropped(hnsx_arrival& arrival, hw::Counter cause) {
  using enum hw::Counter;
  if (arrival.to_group) return;
  // clang-format off
  switch (cause) {
    case RxMalformed:  arrival.drop = HNSX_DROP_MALFORMED; break;
    case RxIcrcErrors: arrival.drop = HNSX_DROP_CHECKSUM; break;
    case RxNoAddress:  arrival.drop = HNSX_DROP_NO_ADDRESS; break;
    case RxNoQp:
    case RxNotReady:   arrival.drop = HNSX_DROP_NO_QP; break;
    case RxNoBuffer:
    case RxNoPage:     arrival.drop = HNSX_DROP_NO_BUFFER; break;
    case RxTooLong:    arrival.drop = HNSX_DROP_TOO_LONG; break;
    default:           arrival.drop = HNSX_DROP_REFUSED;
  }
  // clang-format on
}

// How many packets the QPs of a device are keeping for one purpose.
using Tally = std::atomic<u32>;

}  // namespace hnsx::engine
