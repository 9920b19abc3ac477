// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// DMA memory behind a one-hop table. Each page is a block of its own, so ASan sees any overrun.
#pragma once

#include <memory>
#include <vector>

#include "hw/mtt.hpp"

namespace hnsx::test {

inline u64 dma_of(const void* memory) { return reinterpret_cast<uintptr_t>(memory); }

struct alignas(hw::kPageSize) Page {
  std::array<u8, hw::kPageSize> bytes{};
};

class Pages {
 public:
  struct View {
    void* at(size_t offset) const { return pages->at(offset); }
    const Pages* pages;
  };

  explicit Pages(size_t bytes) : pages_(div_round_up(bytes, hw::kPageSize)) {
    for (auto& page : pages_) {
      page = std::make_unique<Page>();
      table_.push_back(dma_of(page.get()));
    }
  }

  u64 table() const { return dma_of(table_.data()); }
  u32 count() const { return pages_.size(); }
  u8* at(size_t offset) const {
    return &pages_.at(offset / hw::kPageSize)->bytes[offset % hw::kPageSize];
  }
  View view() const { return {this}; }

 private:
  std::vector<std::unique_ptr<Page>> pages_;
  std::vector<u64> table_;
};

}  // namespace hnsx::test
