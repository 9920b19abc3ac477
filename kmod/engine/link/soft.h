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
	void *register_page;
	struct kref holders; /* the driver, whoever is attaching it, and a reset */
	struct mutex attach_lock; /* a reset waits for the attach that it has interrupted */
	atomic_t state; /* enum hnsx_bus_state */
	struct work_struct reset;
	struct dentry *faults;
};

#define to_soft(ptr) container_of(ptr, struct hnsx_soft, bus)

/* module.c */
extern bool hnsx_soft_local_copy;
extern bool hnsx_soft_bus_addresses;
extern unsigned int hnsx_soft_log_objects;

/* soft.c */
int hnsx_soft_add(const char *name, struct net_device *netdev, u8 revision, bool extensions);
/* Under @attach_lock. The driver takes a hold of its own. */
int hnsx_soft_attach(struct hnsx_soft *soft, const char *name);
void hnsx_soft_put(struct hnsx_soft *soft);
/* For the netdev notifier. */
void hnsx_soft_netdev_event(struct net_device *netdev, unsigned long event);

/* soft_bus.c */
extern const struct hnsx_bus_ops hnsx_soft_bus_ops;

/* reset.c */
int hnsx_resets_init(void);
/* Also removes every device, since a reset could otherwise bring one back. */
void hnsx_resets_exit(void);
void hnsx_reset_prepare(struct hnsx_soft *soft);
void hnsx_soft_request_reset(struct hnsx_soft *soft);

/* faults.c */
void hnsx_faults_init(void);
void hnsx_faults_exit(void);
void hnsx_faults_prepare(struct hnsx_soft *soft);

#endif /* HNSX_ENGINE_LINK_SOFT_H */
