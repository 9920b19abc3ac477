// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The life of a soft device. */
#include <linux/debugfs.h>
#include <linux/if_arp.h>
#include <linux/rtnetlink.h>
#include <linux/slab.h>
#include <rdma/ib_verbs.h>

#include "engine/link/soft.h"

#define HIP08_DEVICE_ID 0xa222
#define HIP09_DEVICE_ID 0xa228
#define SOFT_DEVICE_ID 0x4801

static int plug(struct hnsx_soft *soft, struct net_device *netdev)
{
	int err;

	if (netdev->reg_state != NETREG_REGISTERED)
		return -ENODEV;
	if (netdev->type != ARPHRD_ETHER) {
		netdev_err(netdev, "hnsx: not an Ethernet interface\n");
		return -EPROTONOSUPPORT;
	}
	if (hnsx_port_of(netdev)) {
		netdev_err(netdev, "hnsx: already has an hnsx device\n");
		return -EEXIST;
	}
	err = hnsx_port_attach(&soft->port, netdev);
	if (err == -EADDRINUSE)
		netdev_err(
			netdev,
			"hnsx: UDP port %d is taken in this network namespace; is rdma_rxe loaded?\n",
			ROCE_V2_UDP_DPORT);
	return err ?: hnsx_parent_link(&soft->parent, netdev);
}

static void unplug(struct hnsx_soft *soft)
{
	hnsx_parent_link(&soft->parent, NULL);
	hnsx_port_detach(&soft->port);
}

static void destroy(struct kref *holders)
{
	struct hnsx_soft *soft = container_of(holders, struct hnsx_soft, holders);

	debugfs_remove(soft->faults);
	rtnl_lock();
	unplug(soft);
	rtnl_unlock();
	if (soft->port.engine)
		hnsx_engine_destroy(soft->port.engine);
	free_page((unsigned long)soft->register_page);
	hnsx_parent_destroy(&soft->parent);
	kfree(soft);
}

void hnsx_soft_put(struct hnsx_soft *soft)
{
	kref_put(&soft->holders, destroy);
}

/* Only an imitation of a card has the card's id: programs choose their code path by it. */
static u16 device_id(u8 revision, bool extensions)
{
	if (extensions)
		return SOFT_DEVICE_ID;
	return revision == HNSX_REVISION_HIP08 ? HIP08_DEVICE_ID : HIP09_DEVICE_ID;
}

static int start_engine(struct hnsx_soft *soft, const struct hnsx_soft_config *config)
{
	bool extensions = config->kind == HNSX_SOFT_NATIVE;
	struct hnsx_engine_model model = {
		.hip08 = config->revision == HNSX_REVISION_HIP08,
		.atomic_commands = config->kind == HNSX_SOFT_BARE,
		.local_copy = config->local_copy,
		.log_objects = config->log_objects,
	};

	if (!extensions) {
		soft->register_page = (void *)get_zeroed_page(GFP_KERNEL);
		if (!soft->register_page)
			return -ENOMEM;
		model.register_page = soft->register_page;
	}
	hnsx_port_init(&soft->port, hnsx_engine_create(&soft->port, &model));
	if (!soft->port.engine)
		return -ENOMEM;

	soft->bus = (struct hnsx_bus){
		.ops = config->ops,
		.parent = soft->parent.device,
		.dma_device = config->bus_addresses ? soft->parent.device : NULL,
		.doorbell_page = extensions ? 0 : virt_to_phys(soft->register_page),
		.vectors = hnsx_engine_vectors(soft->port.engine),
		.device_id = device_id(config->revision, extensions),
		.revision = config->revision,
		.has_extensions = extensions,
		.user_removable = true,
	};
	return soft->bus.dma_device ? hnsx_parent_enable_dma(&soft->parent) : 0;
}

struct hnsx_soft *hnsx_soft_create(struct net_device *netdev, const struct hnsx_soft_config *config)
{
	struct hnsx_soft *soft = kzalloc(sizeof(*soft), GFP_KERNEL);
	int err;

	if (!soft)
		return ERR_PTR(-ENOMEM);
	kref_init(&soft->holders);
	mutex_init(&soft->attach_lock);
	err = hnsx_parent_create(&soft->parent);
	if (err) {
		kfree(soft);
		return ERR_PTR(err);
	}

	err = start_engine(soft, config);
	if (!err) {
		rtnl_lock();
		err = plug(soft, netdev);
		rtnl_unlock();
	}
	if (err) {
		hnsx_soft_put(soft);
		return ERR_PTR(err);
	}
	return soft;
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
