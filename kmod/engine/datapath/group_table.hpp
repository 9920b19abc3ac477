// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Which QPs are attached to which multicast groups.
#pragma once

#include <algorithm>
#include <span>

#include "engine/common/limits.hpp"
#include "os/memory.hpp"
#include "os/result.hpp"
#include "os/spinlock.hpp"
#include "util/list.hpp"

namespace hnsx::engine {

// Every attach is undone by a detach, before the table goes.
class GroupTable : os::NonMovable {
 public:
  using Members = std::array<u32, kMaxQpsPerGroup>;

  // These two are for process context. A QP that attaches twice still gets one copy.
  Errno attach(const Gid& gid, u32 qpn);
  Errno detach(const Gid& gid, u32 qpn);

  // With bottom halves off. Gives the part of `room` that it has filled.
  std::span<const u32> members_of(const Gid& gid, Members& room);

 private:
  static constexpr u32 kBuckets = 64;

  struct Group : util::Link<> {
    u32 position_of(u32 qpn) const {
      return std::find(qpns.data(), qpns.data() + size, qpn) - qpns.data();
    }

    Gid gid{};
    u32 size = 0;
    Members qpns{};
    std::array<u32, kMaxQpsPerGroup> attaches{};
  };

  util::List<Group>& bucket_of(const Gid& gid) { return buckets_[gid.back() % kBuckets]; }
  Group* find_locked(const Gid& gid);

  os::SpinLock<GroupTable> lock_{"hnsx_soft groups"};  // guards what follows, and the groups
  std::array<util::List<Group>, kBuckets> buckets_;
  u32 groups_ = 0;
};

}  // namespace hnsx::engine
