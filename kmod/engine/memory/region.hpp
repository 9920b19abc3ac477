// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Memory regions and windows: who may touch which bytes, and for how long.
#pragma once

#include <atomic>
#include <optional>

#include "engine/common/object_table.hpp"
#include "engine/memory/integrity.hpp"
#include "engine/memory/paged_buffer.hpp"
#include "engine/memory/pins.hpp"
#include "engine/memory/serial.hpp"
#include "hw/mpt.hpp"
#include "hw/reason.hpp"
#include "hw/wqe.hpp"
#include "os/rcu.h"
#include "os/spinlock.hpp"

namespace hnsx::engine {

enum class Access : u8 {
  LocalRead,
  LocalWrite,
  RemoteRead,
  RemoteWrite,
  RemoteAtomic,
  Bind,
  Flush
};
enum class Side : u8 { Local, Remote };

// Why a key does not give an access.
enum class Refusal : u8 { KeyUnknown, WrongPd, RightMissing, OutOfRange, Unmapped, OtherQp };

constexpr hw::Reason reason_for(Refusal refusal, Side side) {
  using enum hw::Reason;
  constexpr hw::Reason kLocal[] = {LkeyUnknown,    LkeyWrongPd,  LkeyRightMissing,
                                   LkeyOutOfRange, LkeyUnmapped, LkeyRightMissing};
  constexpr hw::Reason kRemote[] = {RkeyUnknown,    RkeyWrongPd,  RkeyRightMissing,
                                    RkeyOutOfRange, RkeyUnmapped, WindowOfOtherQp};
  return (side == Side::Local ? kLocal : kRemote)[static_cast<u8>(refusal)];
}

struct Segment {
  u64 address;
  u32 length;
  u32 key;
};

class Region;

// On whose behalf memory is reached.
struct Domain {
  const ObjectTable<Region>* regions;
  u32 pd;
  bool privileged : 1;  // a kernel QP: it may fast-register, and use the DMA key
  u32 qpn : 24 = 0;

  // The region in this protection domain that has the key's index. Valid for the RCU reader.
  Region* find(u32 key) const;
  // For an access that has just been refused.
  Refusal explain(const Segment& segment, Access access) const;
};

// region.cpp has what all entries do, window.cpp what only windows do.
class Region : public hnsx_rcu_head, os::NonMovable {
 public:
  Region(u32 number, const hw::Mpt& mpt, Counters& counters);

  u32 number() const { return number_; }
  u32 pd() const { return pd_; }

  // A pinned region keeps its key and its pages. Pins last for one bounded copy, with bottom
  // halves off, and their holder waits for no QP or region: revoking spins until they are gone.
  Pin pin(const Segment& segment, Access access, const Domain& domain);
  Refusal explain(const Segment& segment, Access access, const Domain& domain);
  // Waits for the copies that may have read an entry of the page table before this call.
  void wait_for_copies() { pins_.wait(); }

  // A window has no pages. Once it is pinned, this pins the region behind it, or gives null.
  bool is_window() const { return window_; }
  Region* pin_target(const Domain& domain, Pin& pin) const;

  // For a pinned entry. A zero-based one has addresses of its own: adding this gives those of the
  // region behind a window, and those that run() takes.
  u64 shift() const { return start_ - first_address_; }
  u32 key() const { return key_; }
  // For an address inside the segment that was pinned. Empty if the page is absent.
  std::span<u8> run(u64 address, u32 limit, bool writes) const;
  // Null for an ordinary region. Otherwise it takes the place of run(), and addresses start at 0.
  Integrity* integrity() { return integrity_ ? &*integrity_ : nullptr; }

  // With no range, for all of it.
  bool allows_flush(u32 key, std::optional<Segment> range, const Domain& domain);

  // Each returns false if the region does not allow it. None returns while the old key is in use.
  bool fast_register(const hw::SendWqe& wqe);
  bool bind(const hw::SendWqe& wqe, const Domain& domain);
  bool invalidate(u32 key, Side side, const Domain& domain);
  void retire(const ObjectTable<Region>& regions);

  // The entry as it stands, after any fast registration or invalidation.
  void report(hw::Mpt& mpt);

 private:
  static constexpr u64 kNoKey = ~u64{0};

  bool pages_cover(const hw::SendWqe& wqe) const;
  bool covers(u64 address, u64 length) const;
  bool has(Access access) const { return (rights_ >> static_cast<u32>(access) & 1) != 0; }
  bool take_window(const hw::SendWqe& wqe, const Domain& domain);
  Region* target(const ObjectTable<Region>& regions) const;
  void revoke_locked(hw::MptState state, const ObjectTable<Region>& regions);
  void publish();
  bool allows(const Segment& segment, Access access, const Domain& domain) const;

  Counters& counters_;
  const u32 number_;
  const u32 pd_;
  const u32 max_pages_;
  const bool window_;
  const bool serves_one_qp_;
  const u64 serial_ = next_serial();
  std::atomic<u32> windows_{0};  // that are bound to this region
  std::atomic<u64> live_key_{kNoKey};
  Pins pins_;

  // Decoded from mpt_. Written only while there is no live key and no pin.
  PagedBuffer pages_;
  std::optional<Integrity> integrity_;
  u64 start_ = 0;
  u64 first_page_ = 0;
  u64 first_address_ = 0;  // as requests name it
  u64 length_ = 0;
  u32 rights_ = 0;
  bool physical_ = false;
  bool on_demand_ = false;
  u32 key_ = 0;
  u32 qpn_ = 0;
  u32 target_key_ = 0;
  u64 target_serial_ = 0;  // 0: none

  os::SpinLock<Region> lock_{"hnsx_soft region"};  // guards mpt_, and changes of key
  hw::Mpt mpt_;
};

}  // namespace hnsx::engine
