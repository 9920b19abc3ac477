// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the engine reports as its capabilities, and holds the driver and its users to.
#pragma once

#include "hw/types.hpp"

namespace hnsx::engine {

inline constexpr u32 kLogQps = 20;
inline constexpr u32 kLogCqs = 20;
inline constexpr u32 kLogRegions = 20;
inline constexpr u32 kLogPds = 18;
inline constexpr u32 kLogSrqs = 18;

inline constexpr u32 kLogXrcds = 18;
inline constexpr u32 kLogQueueDepth = 15;
inline constexpr u32 kLogCqDepth = 20;
inline constexpr u32 kLogEqDepth = 12;

inline constexpr u32 kMaxSges = 32;
inline constexpr u32 kMaxInline = 1024;
inline constexpr u32 kMaxReads = 16;  // READs and atomics outstanding on a QP, in each direction
// Of one queue: how many WQEs the engine holds copies of, and how many more it flushes at a time.
inline constexpr u32 kMaxCopiedWqes = 256;
inline constexpr u32 kFlushSlice = 64;
// How far past a gap a QP keeps what arrives, and therefore sends.
inline constexpr u32 kMaxEarlyPackets = 4096;
inline constexpr u32 kMaxGids = 256;
inline constexpr u32 kMaxCeqs = 32;
inline constexpr u32 kMaxGroups = 1024;
inline constexpr u32 kMaxQpsPerGroup = 64;

}  // namespace hnsx::engine
