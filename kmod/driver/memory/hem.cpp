// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "driver/memory/hem.hpp"

#include "driver/common/try.hpp"
#include "os/memory.hpp"

namespace hnsx::driver {

Hem::~Hem() {
  for (os::XArray<Node>& nodes : levels_)
    for (u32 index = 0; nodes.find_from(index); index++) os::Delete{}(nodes.erase(index));
}

Result<Hem::Entry> Hem::acquire(u32 object) {
  const os::MutexGuard guard(lock_);
  for (u32 level = 0; level <= shape_.hops; level++) {
    const Errno status = find(object, level) ? Errno::Ok : create(object, level);
    if (failed(status)) {
      drop(object, level);
      return status;
    }
    find(object, level)->users++;
  }
  return Entry(*this, {object, find(object, shape_.hops)->memory->dma + shape_.offset_of(object)});
}

void Hem::release(const Place& place) {
  const os::MutexGuard guard(lock_);
  drop(place.object, shape_.hops + 1);
}

// Gives up the object's hold on the top `levels` nodes above it, lowest first.
void Hem::drop(u32 object, u32 levels) {
  for (u32 level = levels; level-- > 0;) {
    if (--find(object, level)->users > 0 || keeps_nodes_) continue;
    if (protocol_.withdraw) mailbox_.withdraw({hw::at_level(*protocol_.withdraw, level), object});
    destroy(object, level);
  }
}

Hem::Node* Hem::find(u32 object, u32 level) const {
  return levels_[level].load(shape_.node_of(object, level));
}

Errno Hem::create(u32 object, u32 level) {
  auto node = os::make<Node>();
  if (!node) return Errno::NoMemory;
  ASSIGN_OR_RETURN(node->memory, bus_.allocate(shape_.bytes_at(level)));
  RETURN_IF_FAILED(levels_[level].insert(shape_.node_of(object, level), node.get()));

  const u64 address = node.release()->memory->dma;
  link(object, level, address);
  const Errno status = announce(object, level, address);
  if (failed(status)) destroy(object, level);
  return status;
}

void Hem::destroy(u32 object, u32 level) {
  link(object, level, 0);
  os::Delete{}(levels_[level].erase(shape_.node_of(object, level)));
}

void Hem::link(u32 object, u32 level, u64 address) {
  if (level == 0) return;
  u64* const table = find(object, level - 1)->memory->as<u64>();
  __atomic_store_n(&table[shape_.slot_of(object, level)], address, __ATOMIC_RELAXED);
}

Errno Hem::announce(u32 object, u32 level, u64 address) {
  if (!protocol_.announce || (protocol_.roots_only && level > 0)) return Errno::Ok;
  const u32 tag = protocol_.roots_only ? shape_.node_of(object, 0) : object;
  return mailbox_.announce({hw::at_level(*protocol_.announce, level), tag}, address);
}

}  // namespace hnsx::driver
