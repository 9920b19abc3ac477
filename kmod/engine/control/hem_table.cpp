// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/control/hem_table.hpp"

namespace hnsx::engine {

bool HemTable::reshape(u32 hops, u32 table_size, u32 chunk_size) {
  if (hops != kHops) return false;
  per_table_ = (hw::kPageSize << table_size) / sizeof(u64);
  per_chunk_ = (hw::kPageSize << chunk_size) / entry_size_;
  clear();
  return true;
}

bool HemTable::announce(u32 level, u32 object, u64 address) {
  u64* entry = entry_for(level, object);
  if (entry) *entry = address;
  return entry != nullptr;
}

u64* HemTable::entry_for(u32 level, u32 object) {
  if (per_chunk_ == 0 || object >= objects_) return nullptr;
  const u32 chunk = object / per_chunk_;
  if (chunk / per_table_ >= kRoots) return nullptr;
  u64& root = roots_[chunk / per_table_];
  if (level == 0) return &root;
  return root != 0 ? translate<u64>(root) + chunk % per_table_ : nullptr;
}

}  // namespace hnsx::engine
