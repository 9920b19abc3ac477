// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <crypto/hash.h>
#include <linux/crc32.h>
#include <linux/module.h>

#include "engine/net/crc.h"

/* Before 6.14, crc32_le() is table-driven on x86 and only the crypto API uses the CPU's help. */
static struct crypto_shash *crc32_hash;

/* Below this length the crypto API's overhead outweighs the accelerated CRC. */
#define MANY_BYTES 128

MODULE_SOFTDEP("pre: crc32");

int hnsx_crc_init(void)
{
	crc32_hash = crypto_alloc_shash("crc32", 0, 0);
	return PTR_ERR_OR_ZERO(crc32_hash);
}

void hnsx_crc_exit(void)
{
	crypto_free_shash(crc32_hash);
}

static u32 crc32_of_many(u32 crc, const u8 *bytes, u32 length)
{
	SHASH_DESC_ON_STACK(desc, crc32_hash);
	u32 *state = shash_desc_ctx(desc);

	/* The state of every crc32 implementation is the running CRC. */
	desc->tfm = crc32_hash;
	*state = crc;
	crypto_shash_update(desc, bytes, length);
	return *state;
}

u32 hnsx_crc32(const u8 *headers, u32 header_length, const u8 *body, u32 body_length)
{
	u32 crc = crc32_le(~0U, headers, header_length);

	if (body_length >= MANY_BYTES)
		return ~crc32_of_many(crc, body, body_length);
	return ~(body_length ? crc32_le(crc, body, body_length) : crc);
}
