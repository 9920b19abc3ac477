// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The module, and the lives of its devices: from a back end's attach to its release. */
#include <linux/module.h>
#include <linux/netdevice.h>
#include <linux/rtnetlink.h>

#include "os/compat.h"
#include "verbs/verbs.h"

static int mad_window = -1;
module_param(mad_window, int, 0644);
MODULE_PARM_DESC(mad_window, "CM requests outstanding (0: no limit, -1: 1/4 of QP1's receives)");

/* Guards the list, and each device's @stopping. It nests inside the RTNL. */
static DEFINE_MUTEX(devices_lock);
static LIST_HEAD(devices);

static void follow_netdev(struct hnsx_ib_device *hdev, unsigned long event)
{
	switch (event) {
	case NETDEV_UNREGISTER:
		if (hdev->bus->user_removable)
			ib_unregister_device_queued(&hdev->ibdev);
		break;
	case NETDEV_CHANGEADDR:
		/* A failure is logged, and a notifier can do no more about it. */
		hnsx_port_set_mac(hdev);
		break;
	case NETDEV_UP:
	case NETDEV_DOWN:
	case NETDEV_CHANGE:
		hnsx_port_follow_link(hdev);
		break;
	}
}

/* From here on the notifier sees the device; the RTNL leaves no gap before that. */
static int start_following_netdev(struct hnsx_ib_device *hdev)
{
	int err;

	if (hdev->netdev->reg_state != NETREG_REGISTERED)
		return -ENODEV;
	err = hnsx_port_set_mac(hdev);
	if (err)
		return err;
	hnsx_port_follow_link(hdev);

	mutex_lock(&devices_lock);
	list_add(&hdev->node, &devices);
	mutex_unlock(&devices_lock);
	return 0;
}

/* The notifier cannot act on a device that is between two namespaces. */
static void catch_up_with_netdev(struct hnsx_ib_device *hdev)
{
	if (hdev->netdev_unregistered)
		follow_netdev(hdev, NETDEV_UNREGISTER);
	follow_netdev(hdev, NETDEV_CHANGEADDR);
	follow_netdev(hdev, NETDEV_CHANGE);
}

/*
 * The core calls this when it registers the device, and again after each move to another
 * namespace. A failure after a move would leave the device registered, with no client.
 */
static int hnsx_enable_driver(struct ib_device *ibdev)
{
	struct hnsx_ib_device *hdev = to_hdev(ibdev);
	int err = 0;

	/* A failure is logged. It matters only while another device has the same addresses. */
	hnsx_device_set_home(hdev->driver, hnsx_home_of(ibdev)->net_cookie);

	rtnl_lock();
	hnsx_lock_link(hdev->netdev);
	if (!list_empty(&hdev->node))
		catch_up_with_netdev(hdev);
	else
		err = start_following_netdev(hdev);
	hnsx_unlock_link(hdev->netdev);
	rtnl_unlock();
	return err;
}

/* The core calls this once, whoever removes the device, and also if it was never registered. */
static void hnsx_dealloc_driver(struct ib_device *ibdev)
{
	struct hnsx_ib_device *hdev = to_hdev(ibdev);

	mutex_lock(&devices_lock);
	hdev->stopping = true;
	mutex_unlock(&devices_lock);

	hnsx_rescan_stop(hdev);
	hnsx_debugfs_remove(hdev);
	if (hdev->driver)
		hnsx_device_stop(hdev->driver);
	kfree(hdev->counters);
	WRITE_ONCE(hdev->bus->name, NULL); /* the core frees the device after a grace period */
	hdev->bus->ops->release(hdev->bus);
	dev_put(hdev->netdev);

	/* Last, so that hnsx_bus_detach_all() waits for all of the above. */
	mutex_lock(&devices_lock);
	list_del(&hdev->node);
	mutex_unlock(&devices_lock);
}

static const struct ib_device_ops hnsx_lifetime_ops = {
	.owner = THIS_MODULE,
	.driver_id = HNSX_DRIVER_ID,

	.dealloc_driver = hnsx_dealloc_driver,
	.enable_driver = hnsx_enable_driver,
};

/*
 * In exclusive mode, a link belongs to the namespace of its netdev. The reference makes sure that
 * the core finds the device there when that namespace goes.
 */
static int register_device(struct hnsx_ib_device *hdev, const char *name)
{
	struct ib_device *ibdev = &hdev->ibdev;
	struct net *net;
	int err;

	rcu_read_lock();
	net = maybe_get_net(dev_net(hdev->netdev));
	rcu_read_unlock();
	if (!net)
		return -ENODEV;
	if (hdev->bus->user_removable && !rdma_dev_access_netns(ibdev, net))
		write_pnet(&ibdev->coredev.rdma_net, net);
	err = ib_register_device(ibdev, name, hdev->bus->dma_device);
	put_net(net);
	return err;
}

int hnsx_bus_attach(struct hnsx_bus *bus, const char *name)
{
	struct hnsx_ib_device *hdev;
	int err;

	hdev = ib_alloc_device(hnsx_ib_device, ibdev);
	if (!hdev) {
		bus->ops->release(bus);
		return -ENOMEM;
	}
	hdev->bus = bus;
	WRITE_ONCE(bus->name, hdev->ibdev.name);
	hdev->bus_ops = bus->ops;
	hdev->netdev = bus->netdev;
	dev_hold(hdev->netdev);
	INIT_LIST_HEAD(&hdev->node);
	mutex_init(&hdev->doorbells_lock);
	INIT_LIST_HEAD(&hdev->doorbell_users);
	ib_set_device_ops(&hdev->ibdev, &hnsx_lifetime_ops);
	hnsx_rescan_start(hdev);

	err = hnsx_device_start(bus, &hdev->ibdev, hnsx_notify, &mad_window, &hdev->driver);
	if (err)
		goto err_dealloc;
	err = hnsx_ib_device_init(hdev);
	if (err)
		goto err_dealloc;
	err = register_device(hdev, name);
	if (err)
		goto err_dealloc;
	return 0;

err_dealloc:
	ib_dealloc_device(&hdev->ibdev);
	return err;
}
EXPORT_SYMBOL_GPL(hnsx_bus_attach);

/* A device of that back end, or else of that bus, with a hold on its memory. */
static struct hnsx_ib_device *get_device_of(const struct hnsx_bus_ops *ops,
					    const struct hnsx_bus *bus)
{
	struct hnsx_ib_device *hdev, *found = NULL;

	mutex_lock(&devices_lock);
	list_for_each_entry(hdev, &devices, node) {
		if (hdev->bus_ops == ops || hdev->bus == bus) {
			found = hdev;
			get_device(&found->ibdev.dev);
			break;
		}
	}
	mutex_unlock(&devices_lock);
	return found;
}

/* Also while the device is being unregistered: its clients may be waiting for their work. */
static void halt_device(struct hnsx_ib_device *hdev)
{
	if (ib_device_try_get(&hdev->ibdev)) {
		hnsx_revoke_doorbells(hdev);
		ib_device_put(&hdev->ibdev);
	}

	mutex_lock(&devices_lock);
	if (!hdev->stopping && hdev->bus->ops->state(hdev->bus) != HNSX_BUS_RUNNING) {
		hdev->stopping = true;
		hnsx_device_halt(hdev->driver);
	}
	mutex_unlock(&devices_lock);
}

void hnsx_bus_halt(struct hnsx_bus *bus)
{
	struct hnsx_ib_device *hdev = get_device_of(NULL, bus);

	if (!hdev)
		return;
	halt_device(hdev);
	put_device(&hdev->ibdev.dev);
}
EXPORT_SYMBOL_GPL(hnsx_bus_halt);

/* If another removal is under way, ib_unregister_device() waits for it to end. */
static bool detach(struct hnsx_ib_device *hdev, char *name)
{
	if (!hdev)
		return false;

	/* In case a reset came before the device was on the list. */
	halt_device(hdev);
	ib_unregister_device(&hdev->ibdev);
	if (name)
		strscpy(name, dev_name(&hdev->ibdev.dev), HNSX_NAME_SIZE);
	put_device(&hdev->ibdev.dev);
	return true;
}

bool hnsx_bus_detach(struct hnsx_bus *bus, char name[HNSX_NAME_SIZE])
{
	return detach(get_device_of(NULL, bus), name);
}
EXPORT_SYMBOL_GPL(hnsx_bus_detach);

void hnsx_bus_detach_all(const struct hnsx_bus_ops *ops)
{
	while (detach(get_device_of(ops, NULL), NULL))
		;
}
EXPORT_SYMBOL_GPL(hnsx_bus_detach_all);

static int hnsx_netdev_event(struct notifier_block *block, unsigned long event, void *info)
{
	struct net_device *netdev = netdev_notifier_info_to_dev(info);
	struct hnsx_ib_device *hdev;

	mutex_lock(&devices_lock);
	list_for_each_entry(hdev, &devices, node) {
		if (hdev->netdev != netdev)
			continue;
		if (event == NETDEV_UNREGISTER)
			hdev->netdev_unregistered = true;
		if (!ib_device_try_get(&hdev->ibdev))
			continue;
		follow_netdev(hdev, event);
		ib_device_put(&hdev->ibdev);
	}
	mutex_unlock(&devices_lock);
	return NOTIFY_DONE;
}

static struct notifier_block hnsx_netdev_notifier = {
	.notifier_call = hnsx_netdev_event,
};

static int __init hnsx_init(void)
{
	int err = register_netdevice_notifier(&hnsx_netdev_notifier);

	if (!err)
		hnsx_debugfs_init();
	return err;
}

/* No device is left: each back end holds this module until it has removed its own. */
static void __exit hnsx_exit(void)
{
	hnsx_debugfs_exit();
	unregister_netdevice_notifier(&hnsx_netdev_notifier);
}

module_init(hnsx_init);
module_exit(hnsx_exit);
MODULE_DESCRIPTION("RDMA driver for the HiSilicon RoCE programming model");
MODULE_LICENSE("Dual BSD/GPL");
