// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The memory behind a ring.
#pragma once

#include <concepts>

#include "hw/mtt.hpp"

namespace hnsx::queue {

// A view, which rings keep by value. What at() returns is good up to the end of the device page
// (hw::kPageSize) that holds `offset`, and no further.
template <class B>
concept Buffer = requires(const B buffer, size_t offset) {
  { buffer.at(offset) } -> std::convertible_to<void*>;
};

class ContiguousBuffer {
 public:
  explicit ContiguousBuffer(void* base) : base_(static_cast<u8*>(base)) {}

  void* at(size_t offset) const { return base_ + offset; }

 private:
  u8* base_;
};

// Device pages that lie anywhere. Their owner may change the list.
class ScatteredBuffer {
 public:
  explicit ScatteredBuffer(u8* const* pages) : pages_(pages) {}

  void* at(size_t offset) const { return pages_[offset / hw::kPageSize] + offset % hw::kPageSize; }

 private:
  u8* const* pages_;
};

// Entries have sizes that are powers of two, so none straddles a page.
template <class T, Buffer B>
T* entry_at(const B& buffer, size_t offset) {
  return static_cast<T*>(static_cast<void*>(buffer.at(offset)));
}

}  // namespace hnsx::queue
