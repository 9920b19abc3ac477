// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Registered memory, with a model of what each of its bytes should hold.
#pragma once

#include <span>
#include <vector>

#include "support/backing.hpp"

namespace verbs {

inline constexpr unsigned kRemoteAccess =
    IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC;
inline constexpr unsigned kFullAccess = IBV_ACCESS_LOCAL_WRITE | kRemoteAccess;

class Memory;
using Bytes = std::vector<uint8_t>;

// Some bytes of a Memory, and the keys to name them by.
struct Slice {
  const Memory* memory = nullptr;
  uint8_t* data = nullptr;
  uint8_t* model = nullptr;
  uint32_t length = 0;
  uint32_t lkey = 0;
  uint32_t rkey = 0;

  uint64_t address() const { return reinterpret_cast<uintptr_t>(data); }
  Slice part(uint32_t offset, uint32_t size) const;
  Slice through(const ibv_mr& mr) const;
  Handle<ibv_mr> register_in(ibv_pd* pd, unsigned access) const;

  // These change both the bytes and the model.
  void scramble() const;
  void store(uint64_t word) const;

  uint64_t expected_word() const;
  void expect_word(uint64_t word) const;
  // For bytes that the specification leaves undefined, or that the test checks by itself.
  void accept_contents() const;
};

using Slices = std::vector<Slice>;

uint32_t total_length(const Slices& slices);
std::vector<ibv_sge> to_sges(const Slices& slices);
// Models gathering all of `from` and scattering it over the start of `to`.
void expect_copy(const Slices& from, const Slices& to);

class Memory {
 public:
  Memory(ibv_pd* pd, size_t size);
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;

  // Fresh random bytes between guard bytes. Starts over at the end, so what a test has in use at
  // one time must fit.
  Slice take(uint32_t length, size_t alignment = 1);
  Slices take_each(const std::vector<uint32_t>& lengths);
  Slice take_word() { return take(sizeof(uint64_t), alignof(uint64_t)); }

  // Compares every byte, taken or not.
  testing::AssertionResult matches_model() const;

 private:
  Backing backing_;
  std::span<uint8_t> bytes_ = backing_.bytes();
  Bytes model_;
  Handle<ibv_mr> mr_;
  size_t used_ = 0;
};

}  // namespace verbs
