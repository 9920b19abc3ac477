// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The pages that one user has set aside for Dynamic Context Attachment, and which are lent out.
// When to grow, shrink and take pages back is the provider's to decide.
#pragma once

#include <span>

#include "driver/common/counters.hpp"
#include "driver/memory/user_memory.hpp"
#include "util/list.hpp"

struct hnsx_dca_chunk {};

namespace hnsx::driver {

class DcaPool;

// One registration. It leaves its pool before it is destroyed.
class DcaChunk : public hnsx_dca_chunk, public util::Link<> {
 public:
  DcaChunk(DcaPool& pool, u64 key) : pool_(pool), key_(key) {}

  // Pins the range, and joins the pool.
  Errno create(ib_device* device, u64 address, u32 length);
  // Makes that many free pages. The caller then fills in their addresses.
  Errno resize(u32 pages);

  DcaPool& pool() const { return pool_; }
  u64 key() const { return key_; }
  u64& page(u32 index) const { return addresses_[index]; }

 private:
  friend DcaPool;

  static constexpr u32 kWordBits = 64;

  u64 bytes() const { return u64{pages_} * hw::kPageSize; }
  bool is_unused() const { return free_ == pages_; }
  u32 take_lowest(u32 from);
  void give_back(u32 index);

  DcaPool& pool_;
  const u64 key_;
  UserMemory memory_;
  os::Array<u64> addresses_;
  u32 pages_ = 0;

  // Under the pool's lock.
  os::Array<u64> lent_;  // a bit for each page
  u32 free_ = 0;
  bool retired_ = false;
};

struct DcaPage {
  DcaChunk* chunk;
  u32 index;
};

class DcaPool : os::NonMovable {
 public:
  explicit DcaPool(DriverCounters& counters) : counters_(counters) {}

  Errno open(Bus& bus);

  // Zeroes, for a QP to point at while it has no pages. No other user's QP does.
  u64 safe_page() const { return safe_page_->dma; }
  DriverCounters& counters() const { return counters_; }

  void add(DcaChunk& chunk);
  Errno remove(DcaChunk& chunk);
  // Stops lending from an unused chunk, if that leaves `reserved` bytes. Gives its key.
  std::optional<u64> shrink(u64 reserved);

  // Fills all of `pages`, or none.
  [[nodiscard]] bool take(std::span<DcaPage> pages);
  void give_back(std::span<const DcaPage> pages);

 private:
  void retire_locked(DcaChunk& chunk);

  DriverCounters& counters_;
  DmaBlock safe_page_;

  os::Mutex<DcaPool> lock_{"hnsx DCA pool"};  // inside a QP's; guards all below
  // The chunks that have a page to lend. Unused ones come last, so that they stay unused.
  util::List<DcaChunk> lenders_;
  u64 bytes_ = 0;  // not counting retired chunks
  u64 free_pages_ = 0;
};

}  // namespace hnsx::driver
