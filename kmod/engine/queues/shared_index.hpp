// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <atomic>

#include "engine/memory/dma.hpp"

namespace hnsx::engine {

// The software side's index into a ring: in a record if the context names one, and otherwise the
// last doorbell's. Either may be nonsense.
class SharedIndex {
 public:
  SharedIndex() = default;
  SharedIndex(bool has_record, u64 record)
      : record_(has_record ? translate<const u32>(record) : nullptr) {}

  // Any context.
  void ring(u32 index) { rung_.store(index, std::memory_order_release); }

  // Moves the last doorbell's index up to `index`, which a flush has reached without a doorbell.
  // Indices have 16 bits, so an old one would look like new work once the queue had wrapped round.
  // A doorbell that arrives meanwhile takes precedence.
  void catch_up(u32 index) {
    u32 rung = rung_.load();
    if (static_cast<std::int16_t>(rung - index) < 0) rung_.compare_exchange_strong(rung, index);
  }

  // The ring may be accessed up to the result.
  u32 load() const {
    return record_ ? __atomic_load_n(record_, __ATOMIC_ACQUIRE)
                   : rung_.load(std::memory_order_acquire);
  }

 private:
  const u32* record_ = nullptr;
  std::atomic<u32> rung_{0};
};

// How many entries lie between two 16-bit work queue indices; none if that is more than fit.
constexpr u32 entries_between(u32 consumer, u32 producer, u32 depth) {
  const u32 entries = static_cast<u16>(producer - consumer);
  return entries <= depth ? entries : 0;
}

}  // namespace hnsx::engine
