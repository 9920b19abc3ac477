// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The peer addresses that a device's QPs are connected to.
#pragma once

#include "engine/common/command_context.hpp"
#include "engine/congestion/destination.hpp"

namespace hnsx::engine {

// Under the command lock. Every get is undone by a put, before the table goes.
class DestinationTable : os::NonMovable {
 public:
  DestinationTable(CommandContext& context, Counters& counters)
      : context_(context), counters_(counters) {}

  // Null if memory is short.
  Destination* get(const Destination::Key& key) {
    Destination*& found = slot_of(key);
    if (found == nullptr) found = context_.make<Destination>(key, counters_).release();
    if (found) found->users++;
    return found;
  }

  void put(Destination& destination) {
    if (--destination.users != 0) return;
    slot_of(destination.key) = destination.next;
    os::Delete{}(&destination);
  }

 private:
  // The link that leads to that entry, or the one at the end of its chain.
  Destination*& slot_of(const Destination::Key& key) {
    context_.assert_held();
    u8 hash = 0;
    for (const u8 byte : key.address) hash = hash * 31 + byte;
    Destination** link = &buckets_[hash];
    while (*link && (*link)->key != key) link = &(*link)->next;
    return *link;
  }

  CommandContext& context_;
  Counters& counters_;
  std::array<Destination*, 256> buckets_{};
};

}  // namespace hnsx::engine
