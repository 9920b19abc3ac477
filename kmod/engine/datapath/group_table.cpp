// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/datapath/group_table.hpp"

#include "os/softirq.hpp"

namespace hnsx::engine {

Errno GroupTable::attach(const Gid& gid, u32 qpn) {
  os::Box<Group> spare = os::make<Group>();
  if (!spare) return Errno::NoMemory;

  const os::BhGuard bh;
  const os::SpinGuard guard(lock_);
  Group* group = find_locked(gid);
  if (group == nullptr) {
    if (groups_ == kMaxGroups) return Errno::NoMemory;
    group = spare.release();
    group->gid = gid;
    bucket_of(gid).push_back(*group);
    groups_++;
  }

  const u32 position = group->position_of(qpn);
  if (position == kMaxQpsPerGroup) return Errno::NoMemory;
  if (position == group->size) group->qpns[group->size++] = qpn;
  group->attaches[position]++;
  return Errno::Ok;
}

Errno GroupTable::detach(const Gid& gid, u32 qpn) {
  const os::BhGuard bh;
  const os::SpinGuard guard(lock_);
  Group* const group = find_locked(gid);
  const u32 position = group ? group->position_of(qpn) : 0;
  if (group == nullptr || position == group->size) return Errno::Invalid;
  if (--group->attaches[position] > 0) return Errno::Ok;

  const u32 last = --group->size;
  std::swap(group->qpns[position], group->qpns[last]);
  std::swap(group->attaches[position], group->attaches[last]);
  if (group->size == 0) {
    bucket_of(gid).remove(*group);
    groups_--;
    os::Delete{}(group);
  }
  return Errno::Ok;
}

std::span<const u32> GroupTable::members_of(const Gid& gid, Members& room) {
  const os::SpinGuard guard(lock_);
  const Group* const group = find_locked(gid);
  if (group == nullptr) return {};
  room = group->qpns;
  return {room.data(), group->size};
}

GroupTable::Group* GroupTable::find_locked(const Gid& gid) {
  lock_.assert_held();
  const util::List<Group>& bucket = bucket_of(gid);
  Group* group = bucket.front();
  while (group && group->gid != gid) group = bucket.after(*group);
  return group;
}

}  // namespace hnsx::engine
