// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <crypto/hash.h>
#include <linux/crc32.h>
#include <linux/module.h>

#include "engine/net/crc.h"

/* Before 6.14, crc32_le() is table-driven on x86 and only the crypto API uses the CPU's help. */
static struct crypto_shash *crc32_hash;

/* Below this length the crypto API's overhead outweighs the accelerated CRC. */
#define MANY_BYTES 128

/* The state of every crc32 implementation is the running CRC. Room for any hash's would be zeroed. */
#define STATE_BYTES sizeof(u32)

MODULE_SOFTDEP("pre: crc32");

int hnsx_crc_init(void)
{
	crc32_hash = crypto_alloc_shash("crc32", 0, 0);
	if (IS_ERR(crc32_hash))
		return PTR_ERR(crc32_hash);
	if (crypto_shash_descsize(crc32_hash) == STATE_BYTES)
		return 0;
	crypto_free_shash(crc32_hash);
	return -EOPNOTSUPP;
}

void hnsx_crc_exit(void)
{
	crypto_free_shash(crc32_hash);
}

u32 hnsx_crc32(u32 crc, const u8 *bytes, u32 length)
{
	u8 request[sizeof(struct shash_desc) + STATE_BYTES] __aligned(
		__alignof__(struct shash_desc));
	struct shash_desc *desc = (void *)request;
	u32 *state = shash_desc_ctx(desc);

	if (length < MANY_BYTES)
		return crc32_le(crc, bytes, length);
	desc->tfm = crc32_hash;
	*state = crc;
	crypto_shash_update(desc, bytes, length);
	return *state;
}
