// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/device.h>
#include <linux/idr.h>
#include <linux/rtnetlink.h>

#include "engine/link/parent.h"

static DEFINE_IDA(parent_ids);

int hnsx_parent_create(struct hnsx_parent *parent)
{
	char name[sizeof("hnsx_soft.2147483647")];
	int err;

	parent->id = ida_alloc(&parent_ids, GFP_KERNEL);
	if (parent->id < 0)
		return parent->id;

	snprintf(name, sizeof(name), "hnsx_soft.%d", parent->id);
	parent->device = root_device_register(name);
	if (IS_ERR(parent->device)) {
		err = PTR_ERR(parent->device);
		goto free_id;
	}

	parent->net = kobject_create_and_add("net", &parent->device->kobj);
	if (parent->net)
		return 0;

	err = -ENOMEM;
	root_device_unregister(parent->device);
free_id:
	ida_free(&parent_ids, parent->id);
	return err;
}

void hnsx_parent_destroy(struct hnsx_parent *parent)
{
	kobject_put(parent->net);
	root_device_unregister(parent->device);
	ida_free(&parent_ids, parent->id);
}

int hnsx_parent_link(struct hnsx_parent *parent, struct net_device *netdev)
{
	ASSERT_RTNL();
	if (parent->ifname[0])
		sysfs_remove_link(parent->net, parent->ifname);
	strscpy(parent->ifname, netdev ? netdev->name : "", sizeof(parent->ifname));
	return netdev ? sysfs_create_link(parent->net, &netdev->dev.kobj, parent->ifname) : 0;
}
