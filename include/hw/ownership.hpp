// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Handing ring entries between a CPU and the device, which may be silicon or another CPU.
#pragma once

#include <utility>

#include "hw/field.hpp"

namespace hnsx::hw {

// Earlier stores reach the other side before later ones: an entry before its owner bit or record.
inline void publish_barrier() {
#ifdef __aarch64__
  asm volatile("dmb oshst" ::: "memory");
#else
  __atomic_thread_fence(__ATOMIC_RELEASE);
#endif
}

// Earlier loads finish before later accesses: an owner bit before its entry, and an entry before
// the index that gives it back.
inline void consume_barrier() {
#ifdef __aarch64__
  asm volatile("dmb oshld" ::: "memory");
#else
  __atomic_thread_fence(__ATOMIC_ACQUIRE);
#endif
}

// For the store after a publish_barrier() and the load before a consume_barrier(). ThreadSanitizer
// does not follow barriers, so under it the accesses themselves carry the order.
#ifdef __SANITIZE_THREAD__
inline constexpr int kAfterPublishBarrier = __ATOMIC_RELEASE,
                     kBeforeConsumeBarrier = __ATOMIC_ACQUIRE;
#else
inline constexpr int kAfterPublishBarrier = __ATOMIC_RELAXED,
                     kBeforeConsumeBarrier = __ATOMIC_RELAXED;
#endif

// The owner bit of entry number `index`: 1 on the first lap of the ring, then alternating.
constexpr bool owner_at(u32 index, u32 depth) { return (index & depth) == 0; }

// Whether the producer has written entry number `index`; if so, the rest of it may be read.
template <class C, unsigned N>
bool is_published(const C& entry, Bit<C, N>, u32 index, u32 depth) {
  const u32 word = __atomic_load_n(&entry.words[N / 32], kBeforeConsumeBarrier);
  if (((word >> (N % 32) & 1) != 0) != owner_at(index, depth)) return false;
  consume_barrier();
  return true;
}

// Stores `entry` as entry number `index`, the word with the owner bit last.
template <class C, unsigned N>
void publish(C& slot, C entry, Bit<C, N> owner, u32 index, u32 depth) {
  hr_reg_write(entry, owner, owner_at(index, depth));
  // Not a loop, so that an entry that was built in registers never touches the stack.
  [&]<size_t... Word>(std::index_sequence<Word...>) {
    ((Word != N / 32 ? slot.words[Word] = entry.words[Word] : 0), ...);
  }
  (std::make_index_sequence<sizeof(entry.words) / sizeof(u32)>{});
  publish_barrier();
  __atomic_store_n(&slot.words[N / 32], entry.words[N / 32], kAfterPublishBarrier);
}

}  // namespace hnsx::hw
