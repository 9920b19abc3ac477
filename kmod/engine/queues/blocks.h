/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Small blocks of the heap, for what lasts as long as one message. Each CPU keeps some spare. */
#ifndef HNSX_ENGINE_QUEUES_BLOCKS_H
#define HNSX_ENGINE_QUEUES_BLOCKS_H

#include "os/types.h"

HNSX_C_BEGIN

#define HNSX_BLOCK_BYTES 192

/* With bottom halves off. A block is not zeroed, and hnsx_free() takes one too. */
void *hnsx_block_take(void);
void hnsx_block_give(void *block);

void hnsx_blocks_exit(void);

HNSX_C_END

#endif /* HNSX_ENGINE_QUEUES_BLOCKS_H */
