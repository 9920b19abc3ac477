/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The bus: all that the driver knows of a back end, and all that a back end knows of the driver. */
#ifndef HNSX_BUS_BUS_H
#define HNSX_BUS_BUS_H

#include "os/types.h"

HNSX_C_BEGIN

#define HNSX_NAME_SIZE 64

#define HNSX_REVISION_HIP08 0x21
#define HNSX_REVISION_HIP09 0x30

struct device;
struct net_device;
struct hnsx_bus;
struct hnsx_slot_set;

/* The states come in this order. Only a new attach returns to the first. */
enum hnsx_bus_state {
	HNSX_BUS_RUNNING,
	HNSX_BUS_RESETTING, /* it takes no command or doorbell, but may still reach memory */
	HNSX_BUS_WAS_RESET, /* it has forgotten every address that the driver gave it */
};

/* Calls that are not marked otherwise come from process context, and may sleep. */
struct hnsx_bus_ops {
	/* Command and interrupt registers. The engine runs a command within the write. */
	u32 (*read32)(struct hnsx_bus *bus, u32 offset);
	void (*write32)(struct hnsx_bus *bus, u32 offset, u32 value);
	/* Doorbell registers. Any context. Earlier stores to DMA memory reach the device first. */
	void (*write64)(struct hnsx_bus *bus, u32 offset, u64 value);

	/*
	 * For a bus that has_dwqe_pages. Each QP's page takes a doorbell, which is one word, or a
	 * direct WQE, which is eight; write_dwqe has the rules of write64. dwqe_page gives the page's
	 * physical address.
	 */
	void (*write_dwqe)(struct hnsx_bus *bus, u32 qpn, const u64 *words, u32 count);
	u64 (*dwqe_page)(struct hnsx_bus *bus, u32 qpn);

	/* Zeroed, coherent, contiguous to the device and aligned to 4 KiB. NULL if there is none. */
	void *(*dma_alloc)(struct hnsx_bus *bus, size_t size, u64 *dma);
	void (*dma_free)(struct hnsx_bus *bus, size_t size, void *cpu, u64 dma);
	/*
	 * Any context. Copies out of one buffer that somebody else has mapped for DMA, and that the
	 * device has @written or is about to read. False if nothing is mapped there.
	 */
	bool (*dma_read)(struct hnsx_bus *bus, u64 dma, void *to, size_t size, bool written);

	/*
	 * A handler runs in hard or soft interrupt context, never beside itself. It is not running
	 * once free_irq returns.
	 */
	int (*request_irq)(struct hnsx_bus *bus, u32 vector, void (*handler)(void *arg), void *arg);
	void (*free_irq)(struct hnsx_bus *bus, u32 vector);

	/*
	 * Doorbell slots (see hnsx-abi.h), for a device with that extension. A set serves one user
	 * context; slots_open gives NULL when memory is short. The driver keeps the root pinned for
	 * writing until slots_close, and a page until its last slot is unbound. slot_bind checks
	 * the user's choice: -EINVAL for a number that is out of range, or that belongs to another
	 * page than the one given, and -EBUSY for one that is taken.
	 */
	struct hnsx_slot_set *(*slots_open)(struct hnsx_bus *bus, u64 root_dma);
	void (*slots_close)(struct hnsx_slot_set *set);
	int (*slot_bind)(struct hnsx_slot_set *set, u32 slot, u64 page_dma, u32 qpn);
	void (*slot_unbind)(struct hnsx_slot_set *set, u32 slot);
	void (*slots_wake)(struct hnsx_slot_set *set);

	/*
	 * Multicast, for a device with that extension. Not under the RTNL. -ENOMEM says that there
	 * are too many groups, or too many QPs in this one. @netns is the QP's QPCEX_NETNS.
	 */
	int (*group_attach)(struct hnsx_bus *bus, const u8 *gid, u32 qpn, u64 netns);
	int (*group_detach)(struct hnsx_bus *bus, const u8 *gid, u32 qpn, u64 netns);

	/*
	 * On-demand paging, for a device with that extension. Returns once the device is done with
	 * the entries that have been removed from that region's page table. It is no command, since
	 * memory reclaim calls it: it takes no lock, and works during a reset too.
	 */
	void (*wait_for_copies)(struct hnsx_bus *bus, u32 key);

	/* Any context. The driver asks before each command, since a reset can come unannounced. */
	enum hnsx_bus_state (*state)(struct hnsx_bus *bus);
	/*
	 * For a device that has stopped obeying. The reset follows from another thread, and reaches
	 * HNSX_BUS_WAS_RESET without waiting for any of the driver's sleeping locks.
	 */
	void (*request_reset)(struct hnsx_bus *bus);

	/* Optional; any context. The priority of a DSCP, or -ENOENT if the port goes by VLAN tags. */
	int (*dscp_priority)(struct hnsx_bus *bus, u8 dscp);

	/* The driver's last call: the device is unregistered and the bus may be freed. */
	void (*release)(struct hnsx_bus *bus);
};

struct hnsx_bus {
	const struct hnsx_bus_ops *ops;
	struct device *parent; /* in sysfs */
	struct device *dma_device; /* NULL: DMA addresses are kernel addresses */
	struct net_device *netdev; /* good during hnsx_bus_attach; the driver takes its own hold */
	/* For tracing; the driver's to set, and good for an RCU reader, or NULL. */
	const char *name;
	u64 doorbell_page; /* physical address of the registers that users map; 0: none */
	u32 vectors; /* interrupt vectors, as numbered in hw/registers.hpp */
	u16 vendor_id;
	u16 device_id;
	u8 revision;
	bool is_virtual_function;
	bool has_dwqe_pages;
	bool has_extensions; /* the device answers Command::QueryExtensions */
	bool user_removable; /* "rdma link delete" works, and the device goes with its netdev */
};

/*
 * Brings the device up and registers it. Not under the RTNL. The release operation is called
 * exactly once, also when this fails, and possibly before this returns.
 */
int hnsx_bus_attach(struct hnsx_bus *bus, const char *name);

/*
 * A reset is coming: doorbells stop, the kernel's work is flushed, and users get a fatal event.
 * The bus's state must have left HNSX_BUS_RUNNING. Does nothing unless the bus is attached.
 */
void hnsx_bus_halt(struct hnsx_bus *bus);

/*
 * Removes the device, and waits until the release has returned. Not under the RTNL. Unless @name
 * is NULL, it gets the name that the device had. False if the bus was not attached.
 */
bool hnsx_bus_detach(struct hnsx_bus *bus, char name[HNSX_NAME_SIZE]);

/* Removes every device of one back end, and waits until each release has returned. */
void hnsx_bus_detach_all(const struct hnsx_bus_ops *ops);

HNSX_C_END

#endif /* HNSX_BUS_BUS_H */
