/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A soft device: an engine, on a netdev, behind the driver's bus. */
#ifndef HNSX_ENGINE_SOFT_BUS_H
#define HNSX_ENGINE_SOFT_BUS_H

#include <linux/netdevice.h>

int hnsx_soft_add(const char *name, struct net_device *netdev, const bool *local_copy);
void hnsx_soft_remove_all(void);

/* For the netdev notifier. */
void hnsx_soft_netdev_event(struct net_device *netdev, unsigned long event);

#endif /* HNSX_ENGINE_SOFT_BUS_H */
