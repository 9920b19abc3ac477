/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A soft device: an engine, on a netdev, behind the driver's bus. */
#ifndef HNSX_ENGINE_LINK_SOFT_H
#define HNSX_ENGINE_LINK_SOFT_H

#include <linux/kref.h>

#include "bus/bus.h"
#include "engine/engine.h"
#include "engine/net/netdev.h"
#include "engine/link/parent.h"

enum hnsx_soft_kind {
	HNSX_SOFT_NATIVE, /* with the extensions */
	HNSX_SOFT_IMITATION, /* of a card, for hnsx */
	HNSX_SOFT_BARE, /* an imitation for another driver; see bare.h */
};

struct hnsx_soft_config {
	const struct hnsx_bus_ops *ops;
	enum hnsx_soft_kind kind;
	u8 revision;
	bool bus_addresses;
	const bool *local_copy;
	u32 log_objects;
};

struct hnsx_soft {
	struct hnsx_bus bus;
	struct hnsx_port port;
	struct hnsx_parent parent;
	void *register_page;
	struct kref holders; /* the driver, whoever is attaching it, and a reset */
	struct mutex attach_lock; /* a reset waits for the attach that it has interrupted */
	atomic_t state; /* enum hnsx_bus_state */
	struct work_struct reset;
	struct dentry *faults;
};

#define to_soft(ptr) container_of(ptr, struct hnsx_soft, bus)

/* Not under the RTNL. The caller has the one hold. Gives an ERR_PTR() on failure. */
struct hnsx_soft *hnsx_soft_create(struct net_device *netdev,
				   const struct hnsx_soft_config *config);
void hnsx_soft_put(struct hnsx_soft *soft);

/* Under @attach_lock. The driver takes a hold of its own. */
int hnsx_soft_attach(struct hnsx_soft *soft, const char *name);

/* For the netdev notifier. */
void hnsx_soft_netdev_event(struct net_device *netdev, unsigned long event);

#endif /* HNSX_ENGINE_LINK_SOFT_H */
