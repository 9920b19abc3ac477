// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The pages of a test's memory, of the kind that --memory names, and what --disturb does to them.
#pragma once

#include <thread>

#include "support/handle.hpp"
#include "support/mapping.hpp"

namespace verbs {

Handle<ibv_mr> register_address_space(ibv_pd* pd, unsigned access);

class Backing {
 public:
  explicit Backing(size_t size);

  // They begin inside a page, as a program's buffers mostly do.
  std::span<uint8_t> bytes() const { return mapping_.subspan(kOffset, size_); }
  Handle<ibv_mr> register_in(ibv_pd* pd, unsigned access) const;

 private:
  static constexpr size_t kOffset = 16;

  void disturb(const std::stop_token& stop) const;
  void disturb_any(unsigned turn, std::span<uint8_t> pages) const;
  void disturb_shared(unsigned turn, std::span<uint8_t> pages) const;

  size_t size_;
  std::unique_ptr<Descriptor> file_;
  Mapping mapping_;
  std::jthread disturber_;
};

}  // namespace verbs
