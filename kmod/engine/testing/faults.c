// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The files in debugfs that inject faults. */
#include <linux/debugfs.h>
#include <linux/module.h>

#include "engine/link/reset.h"
#include "engine/testing/bare.h"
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

static int inject_ecc_error(void *engine, u64 table)
{
	return table <= U32_MAX && hnsx_test_engine_flip_bit(engine, table) ? 0 : -ENOENT;
}

static int count_ecc_errors(void *engine, u64 *count)
{
	*count = hnsx_test_engine_has_flipped_bit(engine);
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(ecc_fops, count_ecc_errors, inject_ecc_error, "%llu\n");

void hnsx_faults_add_for_card(struct hnsx_bus *bus, struct dentry *directory)
{
	struct hnsx_soft *soft = to_soft(bus);

	if (bus->revision == HNSX_REVISION_HIP08)
		debugfs_create_bool("lose_doorbells", 0200, directory, &soft->loses_doorbells);
	else
		debugfs_create_file_unsafe("ecc", 0600, directory, soft->port.engine, &ecc_fops);
}
EXPORT_SYMBOL_GPL(hnsx_faults_add_for_card);

void hnsx_faults_add(struct hnsx_soft *soft)
{
	struct hnsx_engine *engine = soft->port.engine;

	soft->debugfs = debugfs_create_dir(dev_name(soft->bus.parent), all_faults);
	debugfs_create_file_unsafe("reset", 0200, soft->debugfs, soft, &reset_fops);
	debugfs_create_file_unsafe("fail_command", 0200, soft->debugfs, engine, &failure_fops);
	debugfs_create_file_unsafe("stall_commands", 0200, soft->debugfs, engine, &stall_fops);
	if (!soft->bus.has_extensions)
		hnsx_faults_add_for_card(&soft->bus, soft->debugfs);
}

void hnsx_faults_init(void)
{
	all_faults = debugfs_create_dir(KBUILD_MODNAME, NULL);
}

void hnsx_faults_exit(void)
{
	debugfs_remove(all_faults);
}
