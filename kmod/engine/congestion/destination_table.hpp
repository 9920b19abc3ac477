// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The peer addresses that a device's QPs are connected to.
#pragma once

#include "engine/common/command_context.hpp"
#include "engine/congestion/destination.hpp"
#include "os/softirq.hpp"

namespace hnsx::engine {

// Every get is undone by a put, before the table goes.
class DestinationTable : os::NonMovable {
 public:
  DestinationTable(CommandContext& context, Counters& counters)
      : context_(context), counters_(counters) {}

  // Under the command lock, with bottom halves as they are. Null if memory is short.
  Destination* get(const Destination::Key& key) {
    Destination*& found = slot_of(key);
    if (found == nullptr) {
      os::Box<Destination> made = context_.make<Destination>(key, counters_);
      const os::BhGuard bh;
      const os::SpinGuard guard(lock_);
      found = made.release();
    }
    if (found) found->users++;
    return found;
  }

  // Under the command lock, with bottom halves off.
  void put(Destination& destination) {
    if (--destination.users != 0) return;
    const os::SpinGuard guard(lock_);
    slot_of(destination.key) = destination.next;
    os::Delete{}(&destination);
  }

  // With bottom halves off. False if no QP of that namespace is connected to the address.
  bool on_icmp_error(const Gid& address, u64 netns, const IcmpEvidence& evidence) {
    const os::SpinGuard guard(lock_);
    bool found = false;
    for (Destination* each = buckets_[hash_of(address)]; each; each = each->next) {
      if (each->key.address != address || (each->key.netns != 0 && each->key.netns != netns))
        continue;
      each->on_icmp_error(evidence);
      found = true;
    }
    return found;
  }

 private:
  static u8 hash_of(const Gid& address) {
    u8 hash = 0;
    for (const u8 byte : address) hash = hash * 31 + byte;
    return hash;
  }

  // The link that leads to that entry, or the one at the end of its chain.
  Destination*& slot_of(const Destination::Key& key) {
    context_.assert_held();
    Destination** link = &buckets_[hash_of(key.address)];
    while (*link && (*link)->key != key) link = &(*link)->next;
    return *link;
  }

  CommandContext& context_;
  Counters& counters_;
  // Changes to the chains need both this and the command lock, and readers either.
  os::SpinLock<DestinationTable> lock_{"hnsx_soft destinations"};
  std::array<Destination*, 256> buckets_{};
};

}  // namespace hnsx::engine
