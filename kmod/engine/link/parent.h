/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A soft device's parent in sysfs. It has no modalias, so no stock provider claims the device, and
 * it holds net/<ifname>, where tools look for the interface of an RDMA device.
 */
#ifndef HNSX_ENGINE_LINK_PARENT_H
#define HNSX_ENGINE_LINK_PARENT_H

#include <linux/netdevice.h>

struct hnsx_parent {
	struct device *device;
	struct kobject *net;
	int id;
	char ifname[IFNAMSIZ]; /* of the link in @net; empty if there is none */
};

int hnsx_parent_create(struct hnsx_parent *parent);
void hnsx_parent_destroy(struct hnsx_parent *parent);

/* Under the RTNL. Replaces the link; NULL only removes it. */
int hnsx_parent_link(struct hnsx_parent *parent, struct net_device *netdev);

#endif /* HNSX_ENGINE_LINK_PARENT_H */
