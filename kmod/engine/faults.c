// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Resets, which go as they do on a card, and the files in debugfs that inject faults. */
#include <linux/debugfs.h>
#include <linux/module.h>

#include "engine/soft.h"

static struct workqueue_struct *resets;
static struct dentry *all_faults;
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

static int inject_reset(void *soft, u64 yes)
{
	if (yes)
		hnsx_soft_request_reset(soft);
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(reset_fops, NULL, inject_reset, "%llu\n");

static int inject_failure(void *engine, u64 nth)
{
	if (nth > U32_MAX)
		return -ERANGE;
	hnsx_engine_fail_command(engine, nth);
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(failure_fops, NULL, inject_failure, "%llu\n");

static int inject_stall(void *engine, u64 yes)
{
	if (yes)
		hnsx_engine_stall_commands(engine);
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(stall_fops, NULL, inject_stall, "%llu\n");

void hnsx_faults_prepare(struct hnsx_soft *soft)
{
	struct hnsx_engine *engine = soft->port.engine;

	INIT_WORK(&soft->reset, reset_work);
	soft->faults = debugfs_create_dir(dev_name(soft->bus.parent), all_faults);
	debugfs_create_file_unsafe("reset", 0200, soft->faults, soft, &reset_fops);
	debugfs_create_file_unsafe("fail_command", 0200, soft->faults, engine, &failure_fops);
	debugfs_create_file_unsafe("stall_commands", 0200, soft->faults, engine, &stall_fops);
}

int hnsx_faults_init(void)
{
	resets = alloc_workqueue("hnsx_reset", WQ_UNBOUND, 0);
	if (!resets)
		return -ENOMEM;
	all_faults = debugfs_create_dir(KBUILD_MODNAME, NULL);
	return 0;
}

void hnsx_faults_exit(void)
{
	WRITE_ONCE(unloading, true);
	flush_workqueue(resets);
	hnsx_bus_detach_all(&hnsx_soft_bus_ops);
	destroy_workqueue(resets);
	debugfs_remove(all_faults);
}
