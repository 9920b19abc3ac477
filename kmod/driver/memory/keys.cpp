// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "driver/memory/keys.hpp"

#include "driver/common/try.hpp"
#include "hw/mpt.hpp"

namespace hnsx::driver {
namespace {

constexpr u32 kLowBytes = 256;
// Blocks and indices have at most 24 bits, so this tells the two kinds of shuffle apart.
constexpr u32 kLowByteVariant = 1U << 31;
// Halves of a few bits need more rounds than the usual four.
constexpr u32 kRounds = 8;

}  // namespace

KeyPool::KeyPool(const NumberRange& indices) : indices_(indices) { hnsx_secret_init(&secret_); }

Result<KeyPool::Key> KeyPool::lease() {
  const os::MutexGuard guard(lock_);
  Key key{};
  ASSIGN_OR_RETURN(key.position, positions_.lease());
  if (*key.position <= std::exchange(last_position_, *key.position)) lap_++;

  const u32 index = index_at(*key.position);
  key.value = hw::key_of(index) | shuffle(lap_, kLowBytes, kLowByteVariant | index);
  return key;
}

u32 KeyPool::index_at(u32 position) const {
  const u32 block = (position - indices_.reserved) / kBlock;
  const u32 first = indices_.reserved + block * kBlock;
  return first + shuffle(position - first, std::min(kBlock, indices_.count - first), block);
}

// A secret permutation of [0, count) for each `variant`. It is a Feistel network on the next even
// number of bits, applied again for as long as the result is out of range.
u32 KeyPool::shuffle(u32 value, u32 count, u32 variant) const {
  const u32 half_bits = div_round_up(log2_ceil(count), 2U);
  const u32 half_mask = (1U << half_bits) - 1;
  do {
    for (u32 round = 0; round < kRounds; round++) {
      const u32 low = value & half_mask;
      const u32 noise = hnsx_secret_hash(&secret_, u64{variant} << 32 | round << 16 | low);
      value = low << half_bits | ((value >> half_bits ^ noise) & half_mask);
    }
  } while (value >= count);
  return value;
}

}  // namespace hnsx::driver
