// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/export.h>
#include <linux/interrupt.h>
#include <linux/smp.h>

#include "os/softirq.h"

void hnsx_bh_disable(void)
{
	local_bh_disable();
}
EXPORT_SYMBOL_GPL(hnsx_bh_disable);

void hnsx_bh_enable(void)
{
	local_bh_enable();
}
EXPORT_SYMBOL_GPL(hnsx_bh_enable);

static struct __call_single_data *interrupt_of(struct hnsx_tasklet *tasklet)
{
	return hnsx_unwrap(struct __call_single_data, &tasklet->interrupt);
}

static void schedule_here(void *tasklet)
{
	hnsx_tasklet_schedule(tasklet);
}

static void run_tasklet(struct tasklet_struct *inner)
{
	struct hnsx_tasklet *tasklet = (struct hnsx_tasklet *)inner;

	tasklet->run(tasklet->arg);
}

void hnsx_tasklet_init(struct hnsx_tasklet *tasklet, void (*run)(void *arg), void *arg)
{
	tasklet->run = run;
	tasklet->arg = arg;
	tasklet_setup(hnsx_unwrap(struct tasklet_struct, &tasklet->storage), run_tasklet);
	INIT_CSD(interrupt_of(tasklet), schedule_here, tasklet);
}
EXPORT_SYMBOL_GPL(hnsx_tasklet_init);

void hnsx_tasklet_schedule(struct hnsx_tasklet *tasklet)
{
	tasklet_schedule(hnsx_unwrap(struct tasklet_struct, &tasklet->storage));
}
EXPORT_SYMBOL_GPL(hnsx_tasklet_schedule);

void hnsx_tasklet_schedule_on(struct hnsx_tasklet *tasklet, u32 cpu)
{
	if (cpu == raw_smp_processor_id() ||
	    smp_call_function_single_async(cpu, interrupt_of(tasklet)))
		hnsx_tasklet_schedule(tasklet);
}
EXPORT_SYMBOL_GPL(hnsx_tasklet_schedule_on);

void hnsx_tasklet_wait(struct hnsx_tasklet *tasklet)
{
	tasklet_kill(hnsx_unwrap(struct tasklet_struct, &tasklet->storage));
}
EXPORT_SYMBOL_GPL(hnsx_tasklet_wait);
