/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The netdevs that have a port's addresses: its own, and any above it, in any namespace. */
#ifndef HNSX_ENGINE_NET_INTERFACE_H
#define HNSX_ENGINE_NET_INTERFACE_H

#include "engine/net/netdev.h"

struct hnsx_subscription;

/* It holds neither netdev nor namespace, and is closed when the netdev is unregistered or moved. */
struct hnsx_interface {
	struct net_device __rcu *netdev; /* NULL once it is closed */
	struct net *net;
	struct hnsx_location location;
	struct hnsx_port *port;
	struct hnsx_subscription *subscription; /* NULL if its new VRF has no room for us */
	struct list_head link;
};

void hnsx_interfaces_close_all(struct hnsx_port *port);

/*
 * Under the RTNL. The port's oldest netdev in that namespace, or with 0 in the port's own, that
 * keeps what it receives, as a member of a bridge or a bond does not. NULL if there is none.
 */
struct net_device *hnsx_netdev_for_groups(struct hnsx_port *port, u64 netns);

/* For the netdev notifier. */
void hnsx_interfaces_netdev_event(struct net_device *netdev, unsigned long event);

#endif /* HNSX_ENGINE_NET_INTERFACE_H */
