// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * C++ includes no kernel header, but its objects hold the kernel's locks, timers and so on. cxx.mk
 * compiles this file to assembly, and makes generated/kernel_sizes.h of the constants in it.
 */
#include <linux/completion.h>
#include <linux/hrtimer.h>
#include <linux/idr.h>
#include <linux/interrupt.h>
#include <linux/kbuild.h>
#include <linux/mutex.h>
#include <linux/siphash.h>
#include <linux/smp.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

#define MEASURE(kind, type)                                   \
	do {                                                  \
		DEFINE(HNSX_SIZE_##kind, sizeof(type));       \
		DEFINE(HNSX_ALIGN_##kind, __alignof__(type)); \
	} while (0)

static void __used measure(void)
{
	DEFINE(HNSX_HAS_TRACEPOINTS, IS_ENABLED(CONFIG_TRACEPOINTS));
	MEASURE(COMPLETION, struct completion);
	MEASURE(CSD, struct __call_single_data);
	MEASURE(HRTIMER, struct hrtimer);
	MEASURE(IDA, struct ida);
	MEASURE(LOCK_KEY, struct lock_class_key);
	MEASURE(MUTEX, struct mutex);
	MEASURE(RCU_HEAD, struct rcu_head);
	MEASURE(SIPHASH_KEY, siphash_key_t);
	MEASURE(SPINLOCK, spinlock_t);
	MEASURE(TASKLET, struct tasklet_struct);
	MEASURE(WORK, struct work_struct);
	MEASURE(XARRAY, struct xarray);
}
