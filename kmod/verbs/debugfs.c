// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The parameters of a card's congestion algorithms, under the names that the mainline driver has. */
#include <linux/debugfs.h>
#include <linux/module.h>

#include "verbs/verbs.h"

#define MAX_PARAMETERS 10

static const char *const directories[] = {
	[HNSX_CONGESTION_DCQCN] = "dcqcn_cc_param",
	[HNSX_CONGESTION_LDCP] = "ldcp_cc_param",
	[HNSX_CONGESTION_HC3] = "hc3_cc_param",
	[HNSX_CONGESTION_DIP] = "dip_cc_param",
};

struct parameter_file {
	struct hnsx_ib_device *hdev;
	const struct hnsx_parameter *parameter;
	enum hnsx_congestion algorithm;
	u32 index;
};

struct hnsx_debugfs {
	struct dentry *root;
	struct parameter_file files[ARRAY_SIZE(directories)][MAX_PARAMETERS];
};

static struct dentry *all_devices;

static int get_parameter(void *data, u64 *value)
{
	const struct parameter_file *file = data;

	*value = hnsx_parameter_read(file->hdev->driver, file->algorithm, file->index);
	return 0;
}

static int set_parameter(void *data, u64 value)
{
	const struct parameter_file *file = data;
	const struct hnsx_parameter *parameter = file->parameter;

	if (value < parameter->least || value > parameter->most) {
		dev_err(file->hdev->bus->parent, "%s/%s must be from %u to %u\n",
			directories[file->algorithm], parameter->name, parameter->least,
			parameter->most);
		return -ERANGE;
	}
	return hnsx_parameter_write(file->hdev->driver, file->algorithm, file->index, value);
}
DEFINE_DEBUGFS_ATTRIBUTE(parameter_fops, get_parameter, set_parameter, "%llu\n");

static void add_algorithm(struct hnsx_ib_device *hdev, enum hnsx_congestion algorithm)
{
	struct hnsx_debugfs *debugfs = hdev->debugfs;
	struct dentry *directory = NULL;
	u32 index;

	for (index = 0; index < MAX_PARAMETERS; index++) {
		struct parameter_file *file = &debugfs->files[algorithm][index];

		*file = (struct parameter_file){
			hdev, hnsx_parameter_describe(hdev->driver, algorithm, index), algorithm,
			index
		};
		if (!file->parameter)
			return;
		if (!debugfs->root)
			debugfs->root = debugfs_create_dir(dev_name(hdev->bus->parent),
							   all_devices);
		if (!directory)
			directory = debugfs_create_dir(directories[algorithm], debugfs->root);
		debugfs_create_file_unsafe(file->parameter->name, 0600, directory, file,
					   &parameter_fops);
	}
}

int hnsx_debugfs_add(struct hnsx_ib_device *hdev)
{
	int algorithm;

	hdev->debugfs = kzalloc(sizeof(*hdev->debugfs), GFP_KERNEL);
	if (!hdev->debugfs)
		return -ENOMEM;
	for (algorithm = 0; algorithm < ARRAY_SIZE(directories); algorithm++)
		add_algorithm(hdev, algorithm);
	return 0;
}

void hnsx_debugfs_remove(struct hnsx_ib_device *hdev)
{
	if (hdev->debugfs)
		debugfs_remove(hdev->debugfs->root);
	kfree(hdev->debugfs);
}

void hnsx_debugfs_init(void)
{
	all_devices = debugfs_create_dir(KBUILD_MODNAME, NULL);
}

void hnsx_debugfs_exit(void)
{
	debugfs_remove(all_devices);
}
