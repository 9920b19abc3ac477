// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// On-demand paging, which needs Extension::OnDemand.
//
// A region with MPT_ON_DEMAND has a tree of MPT_PBL_SIZE levels at MPT_PBL_BA, which the driver
// changes while the device reads it. An entry of 0 leads nowhere. A QP that meets one raises
// Event::PageFault, and waits until the driver rings the page doorbell.
#pragma once

#include "hw/eq.hpp"

namespace hnsx::hw {

inline constexpr u32 kPageTableShift = 9;
inline constexpr u32 kPageTableEntries = 1U << kPageTableShift;

// Beside the address, in an entry of the lowest level.
inline constexpr u64 kPagePresent = 1;
inline constexpr u64 kPageWritable = 2;
inline constexpr u64 kPageFlags = kPagePresent | kPageWritable;

// The lowest level is 1.
constexpr u32 index_in_table(u64 page, u32 level) {
  return page >> (level - 1) * kPageTableShift & (kPageTableEntries - 1);
}

// The event names the QP, and has the token in AEQE_CMD_TOKEN. A PageFault follows the Aeqe.
inline constexpr Bit<Aeqe, 120> AEQE_FAULT_WRITES{};

// The QP needs the first byte, and will probably need the rest.
struct PageFault : Words<16> {};
inline constexpr Field<PageFault, 63, 0> FAULT_ADDRESS{};  // counted as MPT_VA is
inline constexpr Field<PageFault, 95, 64> FAULT_LENGTH{};
inline constexpr Field<PageFault, 127, 96> FAULT_KEY{};  // never a window's

enum class PageAnswer : u8 {
  Mapped,
  Denied,  // the access fails, as with a wrong key
  Later,   // the QP asks again after a while
};

struct PageDoorbell : Words<8> {};
inline constexpr Field<PageDoorbell, 23, 0> PAGE_DB_QPN{};
inline constexpr Field<PageDoorbell, 47, 32> PAGE_DB_TOKEN{};
inline constexpr Field<PageDoorbell, 49, 48, PageAnswer> PAGE_DB_ANSWER{};

}  // namespace hnsx::hw
