// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/export.h>
#include <linux/xarray.h>

#include "os/memory.h"
#include "os/xarray.h"

void hnsx_xa_init(struct hnsx_xarray *map, struct hnsx_lock_class *kind)
{
	struct xarray *inner = hnsx_unwrap(struct xarray, map);

	xa_init_flags(inner, XA_FLAGS_ACCOUNT);
	lockdep_set_class_and_name(&inner->xa_lock,
				   hnsx_unwrap(struct lock_class_key, &kind->storage),
				   "hnsx xarray");
}
EXPORT_SYMBOL_GPL(hnsx_xa_init);

void hnsx_xa_destroy(struct hnsx_xarray *map)
{
	xa_destroy(hnsx_unwrap(struct xarray, map));
}
EXPORT_SYMBOL_GPL(hnsx_xa_destroy);

void *hnsx_xa_load(struct hnsx_xarray *map, u32 index)
{
	return xa_load(hnsx_unwrap(struct xarray, map), index);
}
EXPORT_SYMBOL_GPL(hnsx_xa_load);

void *hnsx_xa_find(struct hnsx_xarray *map, u32 *index)
{
	unsigned long found = *index;
	void *entry = xa_find(hnsx_unwrap(struct xarray, map), &found, U32_MAX, XA_PRESENT);

	*index = found;
	return entry;
}
EXPORT_SYMBOL_GPL(hnsx_xa_find);

int hnsx_xa_insert(struct hnsx_xarray *map, u32 index, void *entry, bool may_sleep)
{
	return xa_insert(hnsx_unwrap(struct xarray, map), index, entry,
			 may_sleep ? HNSX_GFP : GFP_ATOMIC | __GFP_NOWARN);
}
EXPORT_SYMBOL_GPL(hnsx_xa_insert);

void *hnsx_xa_erase(struct hnsx_xarray *map, u32 index)
{
	return xa_erase(hnsx_unwrap(struct xarray, map), index);
}
EXPORT_SYMBOL_GPL(hnsx_xa_erase);
