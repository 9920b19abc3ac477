/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The two guards of T10 protection information, by the kernel's routines, a piece at a time. */
#ifndef HNSX_ENGINE_MEMORY_GUARD_H
#define HNSX_ENGINE_MEMORY_GUARD_H

#include "os/types.h"

HNSX_C_BEGIN

u16 hnsx_t10_crc(u16 crc, const u8 *bytes, u32 length);

/* The one's-complement sum of big-endian words, not inverted. The piece is @offset bytes in. */
u16 hnsx_ip_sum(u16 sum, const u8 *bytes, u32 length, u32 offset);

HNSX_C_END

#endif /* HNSX_ENGINE_MEMORY_GUARD_H */
