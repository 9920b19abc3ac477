// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the device reads of an integrity region: its two lists, and how to treat the tuples.
#pragma once

#include <optional>

#include "driver/api_types.h"
#include "driver/memory/dma_pool.hpp"
#include "hw/integrity.hpp"

namespace hnsx::driver {

class IntegrityMap : os::NonMovable {
 public:
  Errno create(DmaPool& pool, u32 data_extents, u32 tuple_extents);
  u64 dma() const { return table_->dma; }

  // The rest work in any context.
  void clear();
  Errno add(hnsx_pi_list which, u64 dma, u32 length);

  // For the next registration. Gives the length on the wire, or nothing if the lists do not suit.
  std::optional<u32> apply(const hnsx_signature& signature) const;
  // Gives each error once.
  std::optional<hnsx_pi_error> take_error();

 private:
  struct List {
    Errno create(DmaPool& pool, u32 most);
    void describe(hw::PiList& list) const;

    DmaPool::Slice extents;
    u32 capacity = 0;
    u32 count = 0;
    u32 bytes = 0;
  };

  hw::PiTable& table() const { return *table_->as<hw::PiTable>(); }

  DmaPool::Slice table_;
  List data_;
  List tuples_;
};

}  // namespace hnsx::driver
