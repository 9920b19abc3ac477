// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Ports come and go here. */
#include <linux/rtnetlink.h>

#include "engine/engine.h"
#include "engine/net/interface.h"
#include "engine/net/receive.h"
#include "engine/net/sockets.h"

static LIST_HEAD(ports); /* the attached ones, under the RTNL */

struct hnsx_port *hnsx_port_of(const struct net_device *netdev)
{
	struct hnsx_port *port;

	list_for_each_entry(port, &ports, link) {
		if (rtnl_dereference(port->netdev) == netdev)
			return port;
	}
	return NULL;
}

void hnsx_port_init(struct hnsx_port *port, struct hnsx_engine *engine)
{
	port->engine = engine;
	skb_queue_head_init(&port->looped);
	tasklet_setup(&port->loop_tasklet, hnsx_receive_looped);
}

int hnsx_port_attach(struct hnsx_port *port, struct net_device *netdev)
{
	struct net *net = dev_net(netdev);
	int err;

	ASSERT_RTNL();
	err = hnsx_sockets_open(port, net);
	if (err)
		return err;
	rcu_assign_pointer(port->netdev, netdev);
	list_add(&port->link, &ports);

	err = hnsx_interface_open(port, net->net_cookie, netdev->ifindex, &port->interface);
	if (err)
		hnsx_port_detach(port);
	return err;
}

void hnsx_port_detach(struct hnsx_port *port)
{
	if (!rcu_replace_pointer(port->netdev, NULL, lockdep_rtnl_is_held()))
		return;
	list_del(&port->link);
	hnsx_interfaces_close_all(port);
	/* This also waits for the frames that are being received. */
	hnsx_sockets_close(port);
	/* A cached route points into its namespace, which may go long before the QP does. */
	hnsx_engine_release_routes(port->engine);
	tasklet_kill(&port->loop_tasklet);
	skb_queue_purge(&port->looped);
	hnsx_interface_free(port->interface);
}
