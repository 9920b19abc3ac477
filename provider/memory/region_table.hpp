// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Where a context's regions lie in this process, for the messages that a card hands over inline. A
// receive names its buffer by key and I/O address, which the card has then not checked.
#pragma once

#include <span>
#include <unordered_map>

#include "common/spin_lock.hpp"
#include "hw/wqe.hpp"

namespace hnsx::provider {

class RegionTable {
 public:
  struct Region {
    u8* start;
    u64 iova;
    u64 length;
    u32 pd;  // its handle
    bool writable;
  };

  // Throws only for a key that is new.
  void set(u32 lkey, const Region& region);
  Region get(u32 lkey);
  // Returns once no copy to the region is under way.
  void erase(u32 lkey);

  // False if `data` does not fit, or meets a segment that the card would have refused.
  bool scatter(std::span<const u8> data, std::span<const hw::Sge> segments, u32 pd);

 private:
  SpinLock lock_;  // guards the map, and is held while data is copied; taken after any other
  std::unordered_map<u32, Region> regions_;
};

}  // namespace hnsx::provider
