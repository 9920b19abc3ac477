// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// T10 protection information, which only the engine has (Extension::Integrity).
//
// An integrity region is a fast-registration region with MPT_PI set. Its "page list" is a PiTable,
// which the device reads when the region is registered, and the length that is registered counts
// the bytes on the wire.
#pragma once

#include "hw/field.hpp"

namespace hnsx::hw {

// A guard of two bytes, an application tag of two and a reference tag of four, all big-endian.
inline constexpr u32 kTupleSize = 8;

// Whether memory, or the wire, has tuples, and what is to be in them.
struct PiDomain : Words<12> {};

inline constexpr Bit<PiDomain, 0> PI_HAS_TUPLES{};
inline constexpr Bit<PiDomain, 1> PI_IP_GUARD{};    // an IP checksum, not the T10 CRC
inline constexpr Bit<PiDomain, 2> PI_REF_REMAP{};   // the reference tag counts up by blocks
inline constexpr Bit<PiDomain, 3> PI_APP_ESCAPE{};  // a block goes unchecked if each tag that
inline constexpr Bit<PiDomain, 4> PI_REF_ESCAPE{};  // these two name is all ones
inline constexpr Field<PiDomain, 31, 16> PI_GUARD_SEED{};
inline constexpr Field<PiDomain, 47, 32> PI_APP_TAG{};
inline constexpr Field<PiDomain, 63, 48> PI_APP_MASK{};  // the bits of it that are checked
inline constexpr Field<PiDomain, 95, 64> PI_REF_TAG{};

// A piece of the data, or of the tuples. The pieces need no alignment, and may have gaps between.
struct PiExtent : Words<16> {};

inline constexpr Field<PiExtent, 63, 0> PI_EXTENT_ADDR{};
inline constexpr Field<PiExtent, 95, 64> PI_EXTENT_START{};  // in bytes, from the start of the list
inline constexpr Field<PiExtent, 127, 96> PI_EXTENT_END{};

struct PiList : Words<16> {};

inline constexpr Field<PiList, 63, 0> PI_LIST_ADDR{};
inline constexpr Field<PiList, 95, 64> PI_LIST_EXTENTS{};

struct PiSettings : Words<4> {};

inline constexpr Field<PiSettings, 4, 0> PI_BLOCK_SHIFT{};
inline constexpr Field<PiSettings, 15, 8> PI_CHECK_MASK{};  // bit 7 is the tuple's first byte

enum class PiTag : u8 { Guard, Reference, Application };

struct PiError : Words<24> {};

inline constexpr Field<PiError, 1, 0, PiTag> PI_ERROR_TAG{};
inline constexpr Field<PiError, 63, 32> PI_ERROR_KEY{};
inline constexpr Field<PiError, 95, 64> PI_ERROR_EXPECTED{};
inline constexpr Field<PiError, 127, 96> PI_ERROR_ACTUAL{};
inline constexpr Field<PiError, 191, 128> PI_ERROR_OFFSET{};  // of the block, counting tuples

// The device moves this on from None, before any completion that covers the block; the driver back.
enum class PiErrorState : u32 { None, Writing, Recorded };

struct PiTable {
  PiList data;
  PiList tuples;
  PiSettings settings;
  PiDomain memory;
  PiDomain wire;
  PiErrorState error_state;
  PiError error;
};

}  // namespace hnsx::hw
