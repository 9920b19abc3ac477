// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The life of a soft device. */
#include <linux/debugfs.h>
#include <linux/if_arp.h>
#include <linux/if_vlan.h>
#include <linux/moduleparam.h>
#include <linux/rtnetlink.h>
#include <linux/slab.h>

#include "engine/link/soft.h"

/* No PCI device has these. Programs choose a card's own library by them. */
#define SOFT_VENDOR_ID 0xffff
#define SOFT_DEVICE_ID 0x4801
#define MIN_LOG_OBJECTS 6
#define MAX_LOG_OBJECTS 20

static bool local_copy = true;
module_param(local_copy, bool, 0644);
MODULE_PARM_DESC(local_copy, "Copy traffic to the device's own address without making packets");

static unsigned int log_objects = MAX_LOG_OBJECTS;

static int set_log_objects(const char *text, const struct kernel_param *param)
{
	return param_set_uint_minmax(text, param, MIN_LOG_OBJECTS, MAX_LOG_OBJECTS);
}

static const struct kernel_param_ops log_ops = { .set = set_log_objects, .get = param_get_uint };
module_param_cb(log_objects, &log_ops, &log_objects, 0644);
MODULE_PARM_DESC(log_objects, "New devices have at most 2^this objects of each kind (6 to 20)");

static int plug(struct hnsx_soft *soft, struct net_device *netdev)
{
	if (netdev->reg_state != NETREG_REGISTERED)
		return -ENODEV;
	if (netdev->type != ARPHRD_ETHER && netdev->type != ARPHRD_LOOPBACK &&
	    netdev->type != ARPHRD_NONE) {
		netdev_err(netdev, "hnsx: not an Ethernet, loopback, tun or WireGuard interface\n");
		return -EPROTONOSUPPORT;
	}
	/* The core lists a VLAN's addresses only for a device on the netdev under it. */
	if (is_vlan_dev(netdev)) {
		netdev_err(netdev,
			   "hnsx: is a VLAN; add the link on %s, which serves its VLANs too\n",
			   vlan_dev_real_dev(netdev)->name);
		return -EOPNOTSUPP;
	}
	if (hnsx_port_of(netdev)) {
		netdev_err(netdev, "hnsx: already has an hnsx device\n");
		return -EEXIST;
	}
	return hnsx_port_attach(&soft->port, netdev) ?: hnsx_parent_link(&soft->parent, netdev);
}

static void unplug(struct hnsx_soft *soft)
{
	hnsx_parent_link(&soft->parent, NULL);
	hnsx_port_detach(&soft->port);
}

static void destroy(struct kref *holders)
{
	struct hnsx_soft *soft = container_of(holders, struct hnsx_soft, holders);

	debugfs_remove(soft->debugfs);
	rtnl_lock();
	unplug(soft);
	rtnl_unlock();
	if (soft->port.engine)
		hnsx_engine_destroy(soft->port.engine);
	hnsx_parent_destroy(&soft->parent);
	kfree(soft);
}

void hnsx_soft_put(struct hnsx_soft *soft)
{
	kref_put(&soft->holders, destroy);
}

struct hnsx_soft *hnsx_soft_alloc(const struct hnsx_bus_ops *ops)
{
	struct hnsx_soft *soft = kzalloc(sizeof(*soft), GFP_KERNEL);
	int err;

	if (!soft)
		return ERR_PTR(-ENOMEM);
	err = hnsx_parent_create(&soft->parent);
	if (err) {
		kfree(soft);
		return ERR_PTR(err);
	}

	kref_init(&soft->holders);
	mutex_init(&soft->attach_lock);
	soft->settings.local_copy = &local_copy;
	soft->settings.name = &soft->bus.name;
	soft->settings.log_objects = READ_ONCE(log_objects);
	soft->bus = (struct hnsx_bus){
		.ops = ops,
		.parent = soft->parent.device,
		.vendor_id = SOFT_VENDOR_ID,
		.device_id = SOFT_DEVICE_ID,
		.revision = HNSX_REVISION_HIP09,
		.has_extensions = true,
		.user_removable = true,
	};
	return soft;
}

int hnsx_soft_start(struct hnsx_soft *soft, struct hnsx_engine *engine, struct net_device *netdev)
{
	int err;

	if (!engine)
		return -ENOMEM;
	hnsx_port_init(&soft->port, engine);
	soft->bus.vectors = hnsx_engine_vectors(engine);

	rtnl_lock();
	err = plug(soft, netdev);
	rtnl_unlock();
	return err;
}

int hnsx_soft_attach(struct hnsx_soft *soft, const char *name)
{
	int err;

	lockdep_assert_held(&soft->attach_lock);
	rtnl_lock();
	soft->bus.netdev = rtnl_dereference(soft->port.netdev);
	dev_hold(soft->bus.netdev);
	rtnl_unlock();
	if (!soft->bus.netdev)
		return -ENODEV;

	kref_get(&soft->holders);
	err = hnsx_bus_attach(&soft->bus, name);
	dev_put(soft->bus.netdev);
	return err;
}

void hnsx_soft_netdev_event(struct net_device *netdev, unsigned long event)
{
	struct hnsx_port *port = hnsx_port_of(netdev);
	struct hnsx_soft *soft;

	if (!port)
		return;
	soft = container_of(port, struct hnsx_soft, port);
	/* The driver removes the device later, but a dying namespace will not wait for its sockets. */
	if (event == NETDEV_UNREGISTER)
		unplug(soft);
	else if (event == NETDEV_CHANGENAME && hnsx_parent_link(&soft->parent, netdev))
		netdev_warn(netdev, "hnsx: cannot show the new name in sysfs\n");
}
