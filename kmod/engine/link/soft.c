// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The life of a soft device. */
#include <linux/debugfs.h>
#include <linux/if_arp.h>
#include <linux/rtnetlink.h>
#include <linux/slab.h>
#include <rdma/ib_verbs.h>

#include "engine/link/bare.h"
#include "engine/link/soft.h"

#define HIP08_DEVICE_ID 0xa222
#define HIP09_DEVICE_ID 0xa228
#define SOFT_DEVICE_ID 0x4801

enum soft_kind {
	SOFT_NATIVE, /* with the extensions */
	SOFT_IMITATION, /* of a card, for hnsx */
	SOFT_BARE, /* an imitation for another driver; see bare.h */
};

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

static int start_engine(struct hnsx_soft *soft, u8 revision, enum soft_kind kind)
{
	bool extensions = kind == SOFT_NATIVE;
	struct hnsx_engine_model model = {
		.hip08 = revision == HNSX_REVISION_HIP08,
		.atomic_commands = kind == SOFT_BARE,
		.local_copy = &hnsx_soft_local_copy,
		.log_objects = READ_ONCE(hnsx_soft_log_objects),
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
		.ops = &hnsx_soft_bus_ops,
		.parent = soft->parent.device,
		.dma_device = hnsx_soft_bus_addresses ? soft->parent.device : NULL,
		.doorbell_page = extensions ? 0 : virt_to_phys(soft->register_page),
		.vectors = hnsx_engine_vectors(soft->port.engine),
		.device_id = device_id(revision, extensions),
		.revision = revision,
		.has_extensions = extensions,
		.user_removable = true,
	};
	return soft->bus.dma_device ? hnsx_parent_enable_dma(&soft->parent) : 0;
}

static struct hnsx_soft *create(struct net_device *netdev, u8 revision, enum soft_kind kind)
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

	err = start_engine(soft, revision, kind);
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

int hnsx_soft_add(const char *name, struct net_device *netdev, u8 revision, bool extensions)
{
	struct hnsx_soft *soft = create(netdev, revision,
					extensions ? SOFT_NATIVE : SOFT_IMITATION);
	int err;

	if (IS_ERR(soft))
		return PTR_ERR(soft);

	mutex_lock(&soft->attach_lock);
	hnsx_reset_prepare(soft);
	hnsx_faults_prepare(soft);
	err = hnsx_soft_attach(soft, name);
	mutex_unlock(&soft->attach_lock);
	hnsx_soft_put(soft);
	return err;
}

struct hnsx_bus *hnsx_soft_open(struct net_device *netdev, u8 revision)
{
	struct hnsx_soft *soft = create(netdev, revision, SOFT_BARE);

	return IS_ERR(soft) ? ERR_CAST(soft) : &soft->bus;
}
EXPORT_SYMBOL_GPL(hnsx_soft_open);

void hnsx_soft_wipe(struct hnsx_bus *bus)
{
	hnsx_engine_wipe(to_soft(bus)->port.engine);
}
EXPORT_SYMBOL_GPL(hnsx_soft_wipe);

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
