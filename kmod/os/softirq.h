/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Bottom halves: holding them off, and deferring work to them. */
#ifndef HNSX_OS_SOFTIRQ_H
#define HNSX_OS_SOFTIRQ_H

#include "os/types.h"

HNSX_C_BEGIN

/* With bottom halves off, the caller stays on its CPU and is an RCU reader. */
void hnsx_bh_disable(void);
void hnsx_bh_enable(void);

struct hnsx_tasklet {
	HNSX_STORAGE(TASKLET, storage);
	HNSX_STORAGE(CSD, interrupt);
	void (*run)(void *arg);
	void *arg;
};

void hnsx_tasklet_init(struct hnsx_tasklet *tasklet, void (*run)(void *arg), void *arg);
/* Any context. It runs on this CPU, never beside itself. */
void hnsx_tasklet_schedule(struct hnsx_tasklet *tasklet);
/* The same on @cpu, unless that has gone offline. Not again until the tasklet has run. */
void hnsx_tasklet_schedule_on(struct hnsx_tasklet *tasklet, u32 cpu);
/* Sleeps until it is neither scheduled nor running. Scheduling it meanwhile may have no effect. */
void hnsx_tasklet_wait(struct hnsx_tasklet *tasklet);

HNSX_C_END

#endif /* HNSX_OS_SOFTIRQ_H */
