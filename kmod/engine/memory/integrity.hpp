// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// An integrity region as the wire sees it: blocks of data, each followed by its tuple if the wire
// has any. Memory keeps the data and its own tuples in two lists.
//
// A block is checked from memory, whole, when a transfer reaches its end. So no guard is ever half
// computed, and a transfer may stop, resume or go back at any byte.
#pragma once

#include <atomic>
#include <span>

#include "engine/common/counters.hpp"
#include "hw/integrity.hpp"
#include "os/non_movable.hpp"

namespace hnsx::engine {

using TupleBytes = std::array<u8, hw::kTupleSize>;

enum class Direction : u8 { ToWire, ToMemory };

// For a region that is pinned. `staged` is the caller's room for a tuple on its way.
class Integrity : os::NonMovable {
 public:
  Integrity(hw::PiTable& table, u32 key, Counters& counters);

  // Up to `limit` bytes at a wire offset, to read or to fill. Empty if the lists end too soon.
  std::span<u8> run(u32 offset, u32 limit, Direction direction, TupleBytes& staged);
  // The first `bytes` of that run have been transferred.
  void advance(u32 offset, u32 bytes, Direction direction, TupleBytes& staged);

 private:
  struct Tuple {
    u16 guard;
    u16 application;
    u32 reference;
  };

  class List {
   public:
    explicit List(const hw::PiList& list);

    std::span<u8> run(u32 offset, u32 limit) const;
    template <class Visit>
    void for_each_piece(u32 offset, u32 length, Visit visit) const;

   private:
    std::span<const hw::PiExtent> extents_;
  };

  static Tuple decode(const TupleBytes& bytes);
  static TupleBytes encode(const Tuple& tuple);

  u16 guard_of(u32 block, const hw::PiDomain& domain) const;
  Tuple make_tuple(u32 block, const hw::PiDomain& domain) const;
  Tuple translate_tuple(u32 block, Tuple tuple, const hw::PiDomain& from,
                        const hw::PiDomain& to) const;
  Tuple load_and_check(u32 block);
  void store(u32 block, const Tuple& tuple) const;

  TupleBytes send_block(u32 block);
  void receive_block(u32 block, const TupleBytes& staged);

  void check(u32 block, const Tuple& tuple, const hw::PiDomain& domain);
  void report(u32 block, hw::PiTag tag, u32 expected, u32 actual);

  hw::PiTable& table_;
  Counters& counters_;
  const u32 key_;
  const List data_;
  const List tuples_;
  const hw::PiDomain memory_;
  const hw::PiDomain wire_;
  const u32 block_size_;
  const u32 stride_;  // of blocks on the wire
  const u8 check_mask_;
  std::atomic<u64> split_tuple_ = 0;  // the start of one whose end comes in the next packet
};

}  // namespace hnsx::engine
