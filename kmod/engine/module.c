// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/module.h>
#include <rdma/rdma_netlink.h>

#include "engine/net/crc.h"
#include "engine/soft_bus.h"

MODULE_DESCRIPTION("hnsx software engine: RoCEv2 over any Ethernet interface");
MODULE_LICENSE("Dual BSD/GPL");
MODULE_ALIAS_RDMA_LINK("hnsx");

static bool local_copy = true;
module_param(local_copy, bool, 0644);
MODULE_PARM_DESC(local_copy, "Copy traffic to the device's own address without making packets");

static int new_link(const char *name, struct net_device *netdev)
{
	return hnsx_soft_add(name, netdev, &local_copy);
}

static struct rdma_link_ops link_ops = {
	.type = "hnsx",
	.newlink = new_link,
};

static int netdev_event(struct notifier_block *block, unsigned long event, void *info)
{
	hnsx_soft_netdev_event(netdev_notifier_info_to_dev(info), event);
	return NOTIFY_DONE;
}

static struct notifier_block netdev_notifier = { .notifier_call = netdev_event };

static int __init hnsx_soft_init(void)
{
	int err = hnsx_crc_init();

	if (err)
		return err;
	err = register_netdevice_notifier(&netdev_notifier);
	if (err) {
		hnsx_crc_exit();
		return err;
	}
	rdma_link_register(&link_ops);
	return 0;
}

static void __exit hnsx_soft_exit(void)
{
	rdma_link_unregister(&link_ops);
	hnsx_soft_remove_all();
	unregister_netdevice_notifier(&netdev_notifier);
	hnsx_crc_exit();
}

module_init(hnsx_soft_init);
module_exit(hnsx_soft_exit);
