/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The CRC-32 of Ethernet, by the best implementation that the kernel has. */
#ifndef HNSX_ENGINE_NET_CRC_H
#define HNSX_ENGINE_NET_CRC_H

#include "os/types.h"

HNSX_C_BEGIN

int hnsx_crc_init(void);
void hnsx_crc_exit(void);

/* Continues @crc. Neither it nor the result is inverted. */
u32 hnsx_crc32(u32 crc, const u8 *bytes, u32 length);

HNSX_C_END

#endif /* HNSX_ENGINE_NET_CRC_H */
