// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A position in a message's bytes. All payload moves from one cursor to another.
#pragma once

#include "engine/memory/region.hpp"

namespace hnsx::engine {

class Cursor : os::NonMovable {
 public:
  static constexpr u64 kWholeList = ~u64{0};

  // Over the engine's own bytes: a packet, or inline data.
  explicit Cursor(std::span<u8> bytes = {}) : run_(bytes) {}

  // Over registered memory, resuming `offset` bytes into the list. Nothing is checked until it is
  // reached, and then every segment is checked whole, but for what lies past `end` in the list.
  Cursor(const Domain& domain, std::span<const Segment> segments, Access access, u32 offset = 0,
         u64 end = kWholeList)
      : domain_(&domain), segments_(segments), end_(end), offset_(offset), access_(access) {}

  ~Cursor() { release(); }

  // Up to `limit` contiguous bytes, good until the next call or release. Empty on a fault.
  std::span<u8> peek(u32 limit) {
    return run_.empty() ? find_run(limit) : run_.first(std::min<size_t>(limit, run_.size()));
  }
  // Past bytes of the last peek that have been read, or written.
  void advance(u32 bytes) {
    if (integrity_) [[unlikely]]
      integrity_->advance(address(), bytes, direction(), tuple_);
    else
      run_ = run_.subspan(bytes);
    offset_ += bytes;
  }
  // Copies the next bytes, and stays pinned. False on a fault.
  [[nodiscard]] bool read(std::span<u8> to);
  // Past bytes that are not wanted.
  void skip(u32 bytes);
  void release() {
    if (pinned_) unpin();
  }

  // Whether a key, a right or a bound was refused, the bytes ran out, or a page was absent.
  bool faulted() const { return faulted_; }
  // In that last case, what to ask the driver for.
  const hw::PageFault* absent_page() const { return faulted_ && absent_ ? &*absent_ : nullptr; }
  // Of a cursor over registered memory that has faulted.
  hw::Reason reason() const;
  bool writes() const { return direction() == Direction::ToMemory; }

 private:
  std::span<u8> find_run(u32 limit);
  bool pin_current_segment();
  Region* pin_behind(const Region& window);
  void unpin();
  void note_absent_page();
  u32 usable_length() const { return std::min<u64>(segments_.front().length, end_); }
  u64 address() const { return segments_.front().address + offset_ + shift_; }
  Direction direction() const {
    return access_ == Access::LocalRead || access_ == Access::RemoteRead ? Direction::ToWire
                                                                         : Direction::ToMemory;
  }

  std::span<u8> run_;  // the bytes from here on that are known to be contiguous
  const Domain* domain_ = nullptr;
  std::span<const Segment> segments_;
  u64 end_ = kWholeList;  // from the first of segments_
  Region* pinned_ = nullptr;
  Pin pin_;
  Pin window_pin_;                  // as well, if the key is a window's
  u64 shift_ = 0;                   // from the segment's addresses to the pinned region's
  Integrity* integrity_ = nullptr;  // of the pinned region
  TupleBytes tuple_;
  std::optional<hw::PageFault> absent_;
  u32 offset_ = 0;  // from the first of segments_
  Access access_ = Access::LocalRead;
  bool faulted_ = false;
};

// Copies `length` bytes, the last of them last; the two sides may overlap. On false, one of the
// cursors has faulted. Neither is left holding a pin.
[[nodiscard]] bool transfer(Cursor& to, Cursor& from, u32 length);

}  // namespace hnsx::engine
