// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/bitops.h>
#include <linux/crc-t10dif.h>
#include <net/checksum.h>

#include "engine/memory/guard.h"

u16 hnsx_t10_crc(u16 crc, const u8 *bytes, u32 length)
{
	return crc_t10dif_update(crc, bytes, length);
}

u16 hnsx_ip_sum(u16 sum, const u8 *bytes, u32 length, u32 offset)
{
	__wsum before = csum_unfold((__force __sum16)htons(sum));
	__wsum after = csum_block_add(before, csum_partial(bytes, length, 0), offset);

	return ~ntohs((__force __be16)csum_fold(after));
}
