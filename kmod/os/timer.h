/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The monotonic clock, in nanoseconds, and one-shot timers on it. */
#ifndef HNSX_OS_TIMER_H
#define HNSX_OS_TIMER_H

#include "os/types.h"

HNSX_C_BEGIN

u64 hnsx_now(void);
/* Since 1970. It can jump. */
u64 hnsx_wall_clock(void);

struct hnsx_timer {
	HNSX_STORAGE(HRTIMER, storage);
	void (*expire)(void *arg);
	void *arg;
};

/* @expire runs in hard interrupt context. */
void hnsx_timer_init(struct hnsx_timer *timer, void (*expire)(void *arg), void *arg);
void hnsx_timer_start(struct hnsx_timer *timer, u64 deadline);
/* Waits, without sleeping, for a callback that is running. */
void hnsx_timer_cancel(struct hnsx_timer *timer);

HNSX_C_END

#endif /* HNSX_OS_TIMER_H */
