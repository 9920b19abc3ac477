// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/export.h>
#include <linux/idr.h>

#include "os/ida.h"

void hnsx_ida_init(struct hnsx_ida *ida)
{
	ida_init(hnsx_unwrap(struct ida, ida));
}
EXPORT_SYMBOL_GPL(hnsx_ida_init);

void hnsx_ida_destroy(struct hnsx_ida *ida)
{
	ida_destroy(hnsx_unwrap(struct ida, ida));
}
EXPORT_SYMBOL_GPL(hnsx_ida_destroy);

int hnsx_ida_alloc(struct hnsx_ida *ida, u32 first, u32 last)
{
	return ida_alloc_range(hnsx_unwrap(struct ida, ida), first, last, GFP_KERNEL);
}
EXPORT_SYMBOL_GPL(hnsx_ida_alloc);

void hnsx_ida_free(struct hnsx_ida *ida, u32 number)
{
	ida_free(hnsx_unwrap(struct ida, ida), number);
}
EXPORT_SYMBOL_GPL(hnsx_ida_free);
