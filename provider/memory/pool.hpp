// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Memory that is shared with the device: queue buffers and records.
//
// A process may have only some 65,000 mappings, and more queues than that. So blocks come in
// powers of two, many to a mapping. Rounding up costs address space alone, as does a freed block.
#pragma once

#include <memory>
#include <vector>

#include "common/mutex.hpp"
#include "memory/mapping.hpp"

namespace hnsx::provider {

class Pool;

// Zeroed at first, and never moved: the device knows its address.
class Block {
 public:
  // A cache line of a page that is shared with others like it, for records.
  static Block line(Pool& pool);

  Block(Pool& pool, size_t size);
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block();

  u8* data() const { return data_; }
  u32& word(size_t index) const { return reinterpret_cast<u32*>(data_)[index]; }

 private:
  Pool& pool_;
  size_t size_;
  std::unique_ptr<Mapping> own_mapping_;  // of a block that is too large for the pool
  u8* data_;
};

class Pool {
 private:
  friend Block;

  static constexpr u32 kMaxOrder = 20;
  static constexpr size_t kBlocksPerMapping = 64;
  static constexpr size_t kMaxMappingSize = size_t{4} << kMaxOrder;

  struct SizeClass {
    std::vector<u8*> free;  // has capacity for all `blocks`, so that give_back() cannot fail
    size_t blocks = 0;
  };

  u8* take(size_t size);
  void give_back(u8* block, size_t size);
  void grow_locked(u32 order);

  Mutex mutex_;  // guards all below
  std::vector<Mapping> mappings_;
  std::array<SizeClass, kMaxOrder + 1> classes_;
};

}  // namespace hnsx::provider
