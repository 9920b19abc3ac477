// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <crypto/hash.h>
#include <linux/module.h>

#include "engine/net/crc.h"

/* Before 6.14, crc32_le() is table-driven on x86 and only the crypto API uses the CPU's help. */
static struct crypto_shash *crc32;

MODULE_SOFTDEP("pre: crc32");

int hnsx_crc_init(void)
{
	crc32 = crypto_alloc_shash("crc32", 0, 0);
	return PTR_ERR_OR_ZERO(crc32);
}

void hnsx_crc_exit(void)
{
	crypto_free_shash(crc32);
}

u32 hnsx_crc32(u32 crc, const u8 *bytes, u32 length)
{
	SHASH_DESC_ON_STACK(desc, crc32);
	u32 *state = shash_desc_ctx(desc);

	/* The state of every crc32 implementation is the running CRC. */
	desc->tfm = crc32;
	*state = crc;
	crypto_shash_update(desc, bytes, length);
	return *state;
}
