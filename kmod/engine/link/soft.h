/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A soft device: an engine, on a netdev, behind the driver's bus. */
#ifndef HNSX_ENGINE_LINK_SOFT_H
#define HNSX_ENGINE_LINK_SOFT_H

#include <linux/kref.h>

#include "bus/bus.h"
#include "engine/engine.h"
#include "engine/net/netdev.h"
#include "engine/link/parent.h"

struct hnsx_soft {
	struct hnsx_bus bus;
	struct hnsx_port port;
	struct hnsx_parent parent;
	struct hnsx_engine_settings settings;
	struct kref holders; /* the driver, whoever is attaching it, and a reset */
	struct mutex attach_lock; /* a reset waits for the attach that it has interrupted */
	atomic_t state; /* enum hnsx_bus_state */
	struct work_struct reset;

	/* For builds for tests. */
	struct dentry *debugfs;
	u64 dwqe_page;
	bool loses_doorbells;
};

#define to_soft(ptr) container_of(ptr, struct hnsx_soft, bus)

/* The caller has the only reference. Gives an ERR_PTR() on failure. */
struct hnsx_soft *hnsx_soft_alloc(const struct hnsx_bus_ops *ops);
/* Not under the RTNL. Takes over @engine, which is NULL if there was no memory for it. */
int hnsx_soft_start(struct hnsx_soft *soft, struct hnsx_engine *engine, struct net_device *netdev);
void hnsx_soft_put(struct hnsx_soft *soft);

/* Under @attach_lock. The driver takes a reference of its own. */
int hnsx_soft_attach(struct hnsx_soft *soft, const char *name);

/* For the netdev notifier. */
void hnsx_soft_netdev_event(struct net_device *netdev, unsigned long event);

#endif /* HNSX_ENGINE_LINK_SOFT_H */
