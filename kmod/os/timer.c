// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/export.h>
#include <linux/hrtimer.h>

#include "os/compat.h"
#include "os/timer.h"

u64 hnsx_now(void)
{
	return ktime_get_ns();
}
EXPORT_SYMBOL_GPL(hnsx_now);

u64 hnsx_wall_clock(void)
{
	return ktime_get_real_ns();
}
EXPORT_SYMBOL_GPL(hnsx_wall_clock);

static enum hrtimer_restart expire_timer(struct hrtimer *inner)
{
	struct hnsx_timer *timer = (struct hnsx_timer *)inner;

	timer->expire(timer->arg);
	return HRTIMER_NORESTART;
}

void hnsx_timer_init(struct hnsx_timer *timer, void (*expire)(void *arg), void *arg)
{
	struct hrtimer *inner = hnsx_unwrap(struct hrtimer, &timer->storage);

	timer->expire = expire;
	timer->arg = arg;
	hrtimer_setup(inner, expire_timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
}
EXPORT_SYMBOL_GPL(hnsx_timer_init);

void hnsx_timer_start(struct hnsx_timer *timer, u64 deadline)
{
	hrtimer_start(hnsx_unwrap(struct hrtimer, &timer->storage), deadline, HRTIMER_MODE_ABS);
}
EXPORT_SYMBOL_GPL(hnsx_timer_start);

void hnsx_timer_cancel(struct hnsx_timer *timer)
{
	hrtimer_cancel(hnsx_unwrap(struct hrtimer, &timer->storage));
}
EXPORT_SYMBOL_GPL(hnsx_timer_cancel);
