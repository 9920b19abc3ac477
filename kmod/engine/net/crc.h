/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The CRC-32 of Ethernet, by the best implementation that the kernel has. */
#ifndef HNSX_ENGINE_NET_CRC_H
#define HNSX_ENGINE_NET_CRC_H

#include "os/types.h"

HNSX_C_BEGIN

int hnsx_crc_init(void);
void hnsx_crc_exit(void);

/* Of some headers, then a body. */
u32 hnsx_crc32(const u8 *headers, u32 header_length, const u8 *body, u32 body_length);

HNSX_C_END

#endif /* HNSX_ENGINE_NET_CRC_H */
