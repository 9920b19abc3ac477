// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Memory translation tables: trees of 8-byte DMA addresses that lead to a buffer's pages.
//
// With 0 hops the "root" is the contiguous buffer itself. With 1 it lists pages, with 2 tables of
// pages, and so on. A QP's SQ, extended SGEs and RQ take consecutive runs of one root.
#pragma once

#include "hw/types.hpp"

namespace hnsx::hw {

// The device's smallest page, whatever the system's is. Page-size fields count from it.
inline constexpr u32 kPageShift = 12;
inline constexpr u32 kPageSize = 1U << kPageShift;

inline constexpr u32 kMttEntryShift = 3;

// log2 of the pages under one root entry, when lower tables are 2^table_shift bytes.
constexpr u32 root_entry_shift(u32 hops, u32 table_shift) {
  return (hops - 1) * (table_shift - kMttEntryShift);
}

constexpr u64 root_entries(u64 pages, u32 hops, u32 table_shift) {
  return hops == 0 ? 0 : div_round_up(pages, u64{1} << root_entry_shift(hops, table_shift));
}

}  // namespace hnsx::hw
