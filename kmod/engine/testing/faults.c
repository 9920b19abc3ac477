// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The files in debugfs that inject faults. */
#include <linux/debugfs.h>
#include <linux/module.h>

#include "engine/link/reset.h"
#include "engine/testing/test_engine.h"
#include "engine/testing/testing.h"

static struct dentry *all_faults;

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
	hnsx_test_engine_fail_command(engine, nth);
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(failure_fops, NULL, inject_failure, "%llu\n");

static int inject_stall(void *engine, u64 yes)
{
	if (yes)
		hnsx_test_engine_stall_commands(engine);
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(stall_fops, NULL, inject_stall, "%llu\n");

void hnsx_faults_add(struct hnsx_soft *soft)
{
	struct hnsx_engine *engine = soft->port.engine;

	soft->debugfs = debugfs_create_dir(dev_name(soft->bus.parent), all_faults);
	debugfs_create_file_unsafe("reset", 0200, soft->debugfs, soft, &reset_fops);
	debugfs_create_file_unsafe("fail_command", 0200, soft->debugfs, engine, &failure_fops);
	debugfs_create_file_unsafe("stall_commands", 0200, soft->debugfs, engine, &stall_fops);
}

void hnsx_faults_init(void)
{
	all_faults = debugfs_create_dir(KBUILD_MODNAME, NULL);
}

void hnsx_faults_exit(void)
{
	debugfs_remove(all_faults);
}
