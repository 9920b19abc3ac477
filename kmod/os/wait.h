/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Sleeping: for a time, or until another context says so. */
#ifndef HNSX_OS_WAIT_H
#define HNSX_OS_WAIT_H

#include "os/types.h"

HNSX_C_BEGIN

void hnsx_sleep_us(u32 microseconds);

struct hnsx_completion {
	HNSX_STORAGE(COMPLETION, storage);
};

void hnsx_completion_init(struct hnsx_completion *completion);
/* Any context. Each call ends one wait. */
void hnsx_complete(struct hnsx_completion *completion);
/* False if the time ran out. */
bool hnsx_completion_wait(struct hnsx_completion *completion, u32 milliseconds);

HNSX_C_END

#endif /* HNSX_OS_WAIT_H */
