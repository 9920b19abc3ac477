// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/export.h>
#include <linux/slab.h>

#include "os/memory.h"

void *hnsx_alloc(size_t size)
{
	return kvzalloc(size, GFP_KERNEL | __GFP_NOWARN);
}
EXPORT_SYMBOL_GPL(hnsx_alloc);

void *hnsx_alloc_atomic(size_t size)
{
	return kzalloc(size, GFP_ATOMIC | __GFP_NOWARN);
}
EXPORT_SYMBOL_GPL(hnsx_alloc_atomic);

void hnsx_free(void *memory)
{
	kvfree(memory);
}
EXPORT_SYMBOL_GPL(hnsx_free);
