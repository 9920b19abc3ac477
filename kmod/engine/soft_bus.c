// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/if_arp.h>
#include <linux/rtnetlink.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>
#include <rdma/ib_verbs.h>

#include "bus/bus.h"
#include "engine/engine.h"
#include "engine/net/netdev.h"
#include "engine/parent.h"
#include "engine/soft_bus.h"

#define HIP09_DEVICE_ID 0xa228
#define HIP09_REVISION 0x30

struct hnsx_soft {
	struct hnsx_bus bus;
	struct hnsx_port port;
	struct hnsx_parent parent;
};

static struct hnsx_engine *engine_of(struct hnsx_bus *bus)
{
	return container_of(bus, struct hnsx_soft, bus)->port.engine;
}

static u32 soft_read32(struct hnsx_bus *bus, u32 offset)
{
	return hnsx_engine_read32(engine_of(bus), offset);
}

static void soft_write32(struct hnsx_bus *bus, u32 offset, u32 value)
{
	hnsx_engine_write32(engine_of(bus), offset, value);
}

static void soft_write64(struct hnsx_bus *bus, u32 offset, u64 value)
{
	hnsx_engine_write64(engine_of(bus), offset, value);
}

static void *soft_dma_alloc(struct hnsx_bus *bus, size_t size, u64 *dma)
{
	/* The heap aligns powers of two; the rest come in whole pages. */
	size_t room = max_t(size_t, size, SZ_4K);
	void *cpu = is_power_of_2(room) ? kvzalloc(room, GFP_KERNEL | __GFP_NOWARN) : vzalloc(room);

	*dma = (uintptr_t)cpu;
	return cpu;
}

static void soft_dma_free(struct hnsx_bus *bus, size_t size, void *cpu, u64 dma)
{
	kvfree(cpu);
}

static bool soft_dma_read(struct hnsx_bus *bus, u64 dma, void *to, size_t size, bool written)
{
	memcpy(to, (const void *)(uintptr_t)dma, size);
	return true;
}

static int soft_request_irq(struct hnsx_bus *bus, u32 vector, void (*handler)(void *), void *arg)
{
	return hnsx_engine_request_irq(engine_of(bus), vector, handler, arg);
}

static void soft_free_irq(struct hnsx_bus *bus, u32 vector)
{
	hnsx_engine_free_irq(engine_of(bus), vector);
}

static struct hnsx_slot_set *soft_slots_open(struct hnsx_bus *bus, u64 root_dma)
{
	return hnsx_engine_slots_open(engine_of(bus), root_dma);
}

static void unplug(struct hnsx_soft *soft)
{
	hnsx_parent_link(&soft->parent, NULL);
	hnsx_port_detach(&soft->port);
}

static void soft_release(struct hnsx_bus *bus)
{
	struct hnsx_soft *soft = container_of(bus, struct hnsx_soft, bus);

	rtnl_lock();
	unplug(soft);
	rtnl_unlock();
	if (soft->port.engine)
		hnsx_engine_destroy(soft->port.engine);
	hnsx_parent_destroy(&soft->parent);
	kfree(soft);
}

static const struct hnsx_bus_ops soft_bus_ops = {
	.read32 = soft_read32,
	.write32 = soft_write32,
	.write64 = soft_write64,
	.dma_alloc = soft_dma_alloc,
	.dma_free = soft_dma_free,
	.dma_read = soft_dma_read,
	.request_irq = soft_request_irq,
	.free_irq = soft_free_irq,
	.slots_open = soft_slots_open,
	.slots_close = hnsx_engine_slots_close,
	.slot_bind = hnsx_engine_slot_bind,
	.slot_unbind = hnsx_engine_slot_unbind,
	.slots_wake = hnsx_engine_slots_wake,
	.release = soft_release,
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

int hnsx_soft_add(const char *name, struct net_device *netdev, const bool *local_copy)
{
	struct hnsx_soft *soft = kzalloc(sizeof(*soft), GFP_KERNEL);
	int err;

	if (!soft)
		return -ENOMEM;
	err = hnsx_parent_create(&soft->parent);
	if (err) {
		kfree(soft);
		return err;
	}

	hnsx_port_init(&soft->port, hnsx_engine_create(&soft->port, local_copy));
	rtnl_lock();
	err = soft->port.engine ? plug(soft, netdev) : -ENOMEM;
	rtnl_unlock();
	if (err) {
		soft_release(&soft->bus);
		return err;
	}

	soft->bus = (struct hnsx_bus){
		.ops = &soft_bus_ops,
		.parent = soft->parent.device,
		.netdev = netdev,
		.vectors = hnsx_engine_vectors(soft->port.engine),
		.device_id = HIP09_DEVICE_ID,
		.revision = HIP09_REVISION,
		.has_extensions = true,
		.user_removable = true,
	};
	return hnsx_bus_attach(&soft->bus, name);
}

void hnsx_soft_remove_all(void)
{
	hnsx_bus_detach_all(&soft_bus_ops);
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
