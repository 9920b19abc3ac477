// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A single word changes by an atomic instruction, so that it may be shared with the CPU too.
#include "engine/memory/atomic_unit.hpp"

#include <atomic>

#include "os/spinlock.hpp"

namespace hnsx::engine {

AtomicValue fetch_add(std::span<u64> target, const u64* addend) {
  const os::SpinGuard guard(*hnsx_lock_of_line(target.data()));
  AtomicValue original{};
  bool carry = false;
  for (size_t i = 0; i < target.size(); i++) {
    const u64 increment = addend[i] + carry;
    original[i] = std::atomic_ref(target[i]).fetch_add(increment);
    carry = increment < addend[i] || original[i] + increment < increment;
  }
  return original;
}

AtomicValue compare_swap(std::span<u64> target, const u64* compare, const u64* swap) {
  const os::SpinGuard guard(*hnsx_lock_of_line(target.data()));
  AtomicValue original{compare[0]};
  if (target.size() == 1) {
    std::atomic_ref(target[0]).compare_exchange_strong(original[0], swap[0]);
    return original;
  }
  bool equal = true;
  for (size_t i = 0; i < target.size(); i++) {
    original[i] = std::atomic_ref(target[i]).load();
    equal = equal && original[i] == compare[i];
  }
  for (size_t i = 0; equal && i < target.size(); i++) std::atomic_ref(target[i]).store(swap[i]);
  return original;
}

}  // namespace hnsx::engine
