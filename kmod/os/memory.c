// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/export.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "os/memory.h"

void *hnsx_alloc(size_t size)
{
	return kvzalloc(size, HNSX_GFP);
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

u32 hnsx_forbid_reclaim_io(void)
{
	return memalloc_noio_save();
}
EXPORT_SYMBOL_GPL(hnsx_forbid_reclaim_io);

void hnsx_restore_reclaim_io(u32 before)
{
	memalloc_noio_restore(before);
}
EXPORT_SYMBOL_GPL(hnsx_restore_reclaim_io);
