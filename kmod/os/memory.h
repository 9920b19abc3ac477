/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The kernel heap. */
#ifndef HNSX_OS_MEMORY_H
#define HNSX_OS_MEMORY_H

#include "os/types.h"

HNSX_C_BEGIN

/* Both give zeroed memory or NULL. The first may sleep; the second works in any context. */
void *hnsx_alloc(size_t size);
void *hnsx_alloc_atomic(size_t size);

/* Takes NULL. Any context, except that large blocks from hnsx_alloc need one that may sleep. */
void hnsx_free(void *memory);

HNSX_C_END

#endif /* HNSX_OS_MEMORY_H */
