// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A received frame, which is the engine's until it lets go.
#pragma once

#include <atomic>
#include <memory>

#include "engine/net/port.h"
#include "engine/transport/frame.hpp"

namespace hnsx::engine {

struct FreeArrival {
  void operator()(hnsx_arrival* arrival) const { hnsx_arrival_free(arrival); }
};

using Arrival = std::unique_ptr<hnsx_arrival, FreeArrival>;

inline Frame frame_of(const hnsx_arrival& arrival) {
  return {{arrival.outer, arrival.outer_length}, {arrival.inner, arrival.inner_length}};
}

inline Recipient recipient_of(const hnsx_arrival& arrival) {
  if (arrival.to_group) return {arrival.vlan, {}};
  return {arrival.vlan, arrival.gid_index};
}

// How many frames the QPs of a device are keeping for one purpose.
using Tally = std::atomic<u32>;

}  // namespace hnsx::engine
