/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Allocation of small numbers. */
#ifndef HNSX_OS_IDA_H
#define HNSX_OS_IDA_H

#include "os/types.h"

HNSX_C_BEGIN

struct hnsx_ida {
	HNSX_STORAGE(IDA, storage);
};

void hnsx_ida_init(struct hnsx_ida *ida);
void hnsx_ida_destroy(struct hnsx_ida *ida);
/* May sleep. The lowest free number from @first to @last, or -ENOSPC or -ENOMEM. */
int hnsx_ida_alloc(struct hnsx_ida *ida, u32 first, u32 last);
void hnsx_ida_free(struct hnsx_ida *ida, u32 number);

HNSX_C_END

#endif /* HNSX_OS_IDA_H */
