// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* hnsx_soft.ko, and "rdma link add". */
#include <linux/module.h>
#include <rdma/rdma_netlink.h>

#include "engine/link/reset.h"
#include "engine/link/soft_bus.h"
#include "engine/net/crc.h"
#include "engine/net/frame_pages.h"
#include "engine/net/interface.h"
#include "engine/net/multicast.h"
#include "engine/queues/blocks.h"
#include "engine/testing/testing.h"

MODULE_DESCRIPTION("hnsx software engine: RoCEv2 over an ordinary network interface");
MODULE_LICENSE("Dual BSD/GPL");
MODULE_ALIAS_RDMA_LINK("hnsx");

static int new_link(const char *name, struct net_device *netdev)
{
	struct hnsx_soft *soft = hnsx_soft_alloc(&hnsx_soft_bus_ops);
	int err;

	if (IS_ERR(soft))
		return PTR_ERR(soft);

	err = hnsx_soft_start(soft, hnsx_create_engine_for(soft), netdev);
	if (!err) {
		mutex_lock(&soft->attach_lock);
		hnsx_reset_prepare(soft);
		hnsx_faults_add(soft);
		err = hnsx_soft_attach(soft, name);
		mutex_unlock(&soft->attach_lock);
	}
	hnsx_soft_put(soft);
	return err;
}

static struct rdma_link_ops link_ops = {
	.type = "hnsx",
	.newlink = new_link,
};

static int netdev_event(struct notifier_block *block, unsigned long event, void *info)
{
	struct net_device *netdev = netdev_notifier_info_to_dev(info);

	hnsx_soft_netdev_event(netdev, event);
	hnsx_interfaces_netdev_event(netdev, event);
	hnsx_groups_netdev_event(netdev, event);
	return NOTIFY_DONE;
}

static struct notifier_block netdev_notifier = { .notifier_call = netdev_event };

static int __init hnsx_soft_init(void)
{
	int err = hnsx_crc_init();

	if (err)
		return err;
	err = hnsx_resets_init();
	if (err)
		goto exit_crc;
	err = register_netdevice_notifier(&netdev_notifier);
	if (err)
		goto exit_resets;

	hnsx_imitation_init();
	hnsx_faults_init();
	rdma_link_register(&link_ops);
	return 0;

exit_resets:
	hnsx_resets_exit(&hnsx_soft_bus_ops);
exit_crc:
	hnsx_crc_exit();
	return err;
}

static void __exit hnsx_soft_exit(void)
{
	rdma_link_unregister(&link_ops);
	hnsx_resets_exit(&hnsx_soft_bus_ops);
	hnsx_faults_exit();
	unregister_netdevice_notifier(&netdev_notifier);
	hnsx_blocks_exit();
	hnsx_frame_pages_exit();
	hnsx_crc_exit();
}

module_init(hnsx_soft_init);
module_exit(hnsx_soft_exit);
