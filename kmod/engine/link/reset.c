// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/workqueue.h>

#include "engine/link/reset.h"

static struct workqueue_struct *resets;
static bool unloading;

static void reset_work(struct work_struct *work)
{
	struct hnsx_soft *soft = container_of(work, struct hnsx_soft, reset);
	char name[HNSX_NAME_SIZE];

	hnsx_bus_halt(&soft->bus);
	hnsx_engine_wipe(soft->port.engine);
	atomic_set_release(&soft->state, HNSX_BUS_WAS_RESET);

	mutex_lock(&soft->attach_lock);
	if (hnsx_bus_detach(&soft->bus, name) && !READ_ONCE(unloading)) {
		atomic_set(&soft->state, HNSX_BUS_RUNNING);
		if (hnsx_soft_attach(soft, name))
			dev_err(soft->bus.parent, "%s did not come back after its reset\n", name);
	}
	mutex_unlock(&soft->attach_lock);
	hnsx_soft_put(soft);
}

void hnsx_soft_request_reset(struct hnsx_soft *soft)
{
	if (atomic_cmpxchg(&soft->state, HNSX_BUS_RUNNING, HNSX_BUS_RESETTING) ==
		    HNSX_BUS_RUNNING &&
	    kref_get_unless_zero(&soft->holders))
		queue_work(resets, &soft->reset);
}

void hnsx_reset_prepare(struct hnsx_soft *soft)
{
	INIT_WORK(&soft->reset, reset_work);
}

int hnsx_resets_init(void)
{
	resets = alloc_workqueue("hnsx_reset", WQ_UNBOUND, 0);
	return resets ? 0 : -ENOMEM;
}

void hnsx_resets_exit(const struct hnsx_bus_ops *ops)
{
	WRITE_ONCE(unloading, true);
	flush_workqueue(resets);
	hnsx_bus_detach_all(ops);
	destroy_workqueue(resets);
}
