// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Memory regions: who may touch which bytes, and for how long.
#pragma once

#include <atomic>
#include <optional>

#include "engine/memory/integrity.hpp"
#include "engine/memory/paged_buffer.hpp"
#include "hw/mpt.hpp"
#include "hw/wqe.hpp"
#include "os/rcu.h"
#include "os/spinlock.hpp"
#include "os/xarray.hpp"

namespace hnsx::engine {

enum class Access : u8 { LocalRead, LocalWrite, RemoteRead, RemoteWrite, RemoteAtomic };
enum class Side : u8 { Local, Remote };

struct Segment {
  u64 address;
  u32 length;
  u32 key;
};

class Region;

// On whose behalf memory is reached.
struct Domain {
  const os::XArray<Region>* regions;
  u32 pd;
  bool privileged;  // a kernel QP: it may fast-register, and use the DMA key

  // The region in this protection domain that has the key's index. Valid for the RCU reader.
  Region* find(u32 key) const;
};

class Region : public hnsx_rcu_head, os::Pinned {
 public:
  Region(const hw::Mpt& mpt, Counters& counters);

  u32 pd() const { return pd_; }

  // A pinned region keeps its key and its pages. Pins last for one bounded copy, with bottom
  // halves off, and their holder waits for no QP or region: revoking spins until they are gone.
  bool pin(const Segment& segment, Access access, bool privileged);
  void unpin() { pins_.fetch_sub(1, std::memory_order_release); }

  // For a pinned region, and an address inside the segment that was pinned.
  std::span<u8> run(u64 address, u32 limit) const;
  // Null for an ordinary region. Otherwise it takes the place of run(), and addresses start at 0.
  Integrity* integrity() { return integrity_ ? &*integrity_ : nullptr; }

  // Each returns false if the region does not allow it. None returns while the old key is in use.
  bool fast_register(const hw::SendWqe& wqe);
  bool invalidate(u32 key, Side side);
  void retire();

  // The entry as it stands, after any fast registration or invalidation.
  void report(hw::Mpt& mpt);

 private:
  static constexpr u64 kNoKey = ~u64{0};

  bool pages_cover(const hw::SendWqe& wqe) const;
  void revoke_locked(hw::MptState state);
  void publish_locked();
  bool allows(const Segment& segment, Access access, bool privileged) const;

  Counters& counters_;
  const u32 pd_;
  const u32 max_pages_;
  std::atomic<u64> live_key_{kNoKey};
  std::atomic<u32> pins_{0};

  // Decoded from mpt_. Written only while there is no live key and no pin.
  PagedBuffer pages_;
  std::optional<Integrity> integrity_;
  u64 start_ = 0;
  u64 length_ = 0;
  u32 rights_ = 0;
  bool physical_ = false;

  os::SpinLock<Region> lock_{"hnsx_soft region"};  // guards mpt_, and changes of key
  hw::Mpt mpt_;
};

}  // namespace hnsx::engine
