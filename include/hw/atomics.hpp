// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Wide atomics: compare-and-swap and fetch-and-add on more than eight bytes.
//
// The WQE is that of the plain atomic, with zeroes for operands, and the length of its one SGE is
// the width. The extended SGE ring holds two blocks of that width: the new value and the one to
// compare with, or the addend and zeroes.
#pragma once

#include "hw/types.hpp"

namespace hnsx::hw {

inline constexpr u32 kPlainAtomicBytes = 8;
inline constexpr u32 kWidestAtomicBytes = 64;

// A device whose responder keeps this much for each request can answer a wide atomic again.
inline constexpr u32 kWideResponderEntrySize = 100;

constexpr bool is_wide_atomic(u64 bytes) {
  return bytes == 16 || bytes == 32 || bytes == kWidestAtomicBytes;
}

}  // namespace hnsx::hw
