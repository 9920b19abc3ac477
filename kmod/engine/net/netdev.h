/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A port's tie to its own netdev, for the C side. */
#ifndef HNSX_ENGINE_NET_NETDEV_H
#define HNSX_ENGINE_NET_NETDEV_H

#include <linux/interrupt.h>
#include <linux/ip.h>
#include <linux/netdevice.h>

#include "engine/net/port.h"

struct hnsx_engine;

struct hnsx_tx_socket {
	struct hnsx_port *port;
	struct socket *socket;
};

struct hnsx_port {
	struct hnsx_engine *engine;

	/* Written under the RTNL. The netdev is NULL, and the rest unused, unless attached. */
	struct net_device __rcu *netdev;
	struct hnsx_interface *interface; /* of that netdev, so that it listens with no address */
	struct list_head link;
	struct hnsx_tx_socket sockets[HNSX_TX_SOCKETS];
	struct socket *without_path_mtu; /* its frames are limited by their netdev's MTU alone */

	struct sk_buff_head looped;
	struct tasklet_struct loop_tasklet;
};

/* For an RCU reader. */
static inline bool hnsx_is_at_or_above(struct net_device *netdev, struct net_device *lower)
{
	return netdev == lower || netdev_has_upper_dev_all_rcu(lower, netdev);
}

static inline bool hnsx_is_ipv4(const struct sk_buff *frame)
{
	return ip_hdr(frame)->version == 4;
}

void hnsx_port_init(struct hnsx_port *port, struct hnsx_engine *engine);

/* These three need the RTNL. Once detached, a port neither sends nor receives. */
int hnsx_port_attach(struct hnsx_port *port, struct net_device *netdev);
void hnsx_port_detach(struct hnsx_port *port);
struct hnsx_port *hnsx_port_of(const struct net_device *netdev);

#endif /* HNSX_ENGINE_NET_NETDEV_H */
