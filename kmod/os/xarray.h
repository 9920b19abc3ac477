/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A map from numbers to pointers. Loads take no lock. */
#ifndef HNSX_OS_XARRAY_H
#define HNSX_OS_XARRAY_H

#include "os/spinlock.h"

HNSX_C_BEGIN

struct hnsx_xarray {
	HNSX_STORAGE(XARRAY, storage);
};

void hnsx_xa_init(struct hnsx_xarray *map, struct hnsx_lock_class *kind);
void hnsx_xa_destroy(struct hnsx_xarray *map);
void *hnsx_xa_load(struct hnsx_xarray *map, u32 index);
/* The entry with the lowest index from *index on, which is updated; NULL if there is none. */
void *hnsx_xa_find(struct hnsx_xarray *map, u32 *index);

/*
 * Writers of one map all come from process context, or all have bottom halves off and may not
 * sleep. Insertion gives 0, -EBUSY or -ENOMEM.
 */
int hnsx_xa_insert(struct hnsx_xarray *map, u32 index, void *entry, bool may_sleep);
void *hnsx_xa_erase(struct hnsx_xarray *map, u32 index);

HNSX_C_END

#endif /* HNSX_OS_XARRAY_H */
