// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Host memory that the driver has announced for one kind of context: roots, each leading to a
// table of chunks. Under the command lock.
#pragma once

#include "engine/memory/dma.hpp"
#include "hw/mtt.hpp"

namespace hnsx::engine {

class HemTable {
 public:
  static constexpr u32 kRoots = 256;
  static constexpr u32 kHops = 1;

  HemTable(u32 entry_size, u32 log_objects)
      : entry_size_(entry_size), objects_(1U << log_objects) {}

  // The sizes are as page-size fields hold them. Forgets all that was announced.
  bool reshape(u32 hops, u32 table_size, u32 chunk_size);
  void clear() { roots_ = {}; }

  u32 entry_size() const { return entry_size_; }

  // Level 0 is a table and level 1 a chunk. Address 0 withdraws it.
  bool announce(u32 level, u32 object, u64 address);

  // Null if the object is out of range, or its table or chunk was not announced.
  template <class Context>
  Context* find(u32 object) {
    const u64* chunk = entry_for(1, object);
    if (chunk == nullptr || *chunk == 0) return nullptr;
    return translate<Context>(*chunk + u64{object % per_chunk_} * entry_size_);
  }

 private:
  u64* entry_for(u32 level, u32 object);

  u32 entry_size_;
  u32 objects_;
  u32 per_chunk_ = 0;  // 0 until it has a shape
  u32 per_table_ = 0;
  std::array<u64, kRoots> roots_{};
};

}  // namespace hnsx::engine
