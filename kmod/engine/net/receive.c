// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Ports come and go here, and frames find theirs. */
#include <linux/rtnetlink.h>

#include "engine/engine.h"
#include "engine/net/listener.h"
#include "engine/net/netdev.h"

/* A looped frame keeps its VLAN in the control block. */
#define LOOPED_VLAN(skb) (*(u16 *)(skb)->cb)
#define MAX_LOOPED 4096

static LIST_HEAD(ports); /* the attached ones: RCU, written under the RTNL */

struct hnsx_port *hnsx_port_of(const struct net_device *netdev)
{
	struct hnsx_port *port;

	list_for_each_entry_rcu(port, &ports, link, lockdep_rtnl_is_held()) {
		if (rcu_access_pointer(port->netdev) == netdev)
			return port;
	}
	return NULL;
}

/* A port also answers for the VLANs, bonds and bridges above its netdev, as its GIDs do. */
static struct hnsx_port *port_under(struct net_device *netdev)
{
	struct hnsx_port *port = hnsx_port_of(netdev);

	if (port)
		return port;
	list_for_each_entry_rcu(port, &ports, link) {
		struct net_device *lower = rcu_dereference(port->netdev);

		if (lower && netdev_has_upper_dev_all_rcu(lower, netdev))
			return port;
	}
	return NULL;
}

static int receive_from_socket(struct sock *sk, struct sk_buff *skb)
{
	struct hnsx_port *port = port_under(skb->dev);

	if (!port || skb_linearize(skb)) {
		kfree_skb(skb);
		return 0;
	}
	hnsx_engine_receive(port->engine, skb_network_header(skb),
			    skb_tail_pointer(skb) - skb_network_header(skb),
			    hnsx_vlan_of(skb->dev));
	consume_skb(skb);
	return 0;
}

static void receive_looped(struct tasklet_struct *tasklet)
{
	struct hnsx_port *port = from_tasklet(port, tasklet, loop_tasklet);
	unsigned int budget;

	for (budget = 2 * NAPI_POLL_WEIGHT; budget; budget--) {
		struct sk_buff *skb = skb_dequeue(&port->looped);

		if (!skb)
			return;
		hnsx_engine_receive(port->engine, skb->data, skb->len, LOOPED_VLAN(skb));
		consume_skb(skb);
	}
	tasklet_schedule(tasklet);
}

bool hnsx_port_loop(struct hnsx_port *port, struct sk_buff *frame, u16 vlan)
{
	if (!rcu_access_pointer(port->netdev) ||
	    skb_queue_len_lockless(&port->looped) > MAX_LOOPED) {
		kfree_skb(frame);
		return false;
	}
	LOOPED_VLAN(frame) = vlan;
	skb_queue_tail(&port->looped, frame);
	tasklet_schedule(&port->loop_tasklet);
	return true;
}

void hnsx_port_init(struct hnsx_port *port, struct hnsx_engine *engine)
{
	port->engine = engine;
	skb_queue_head_init(&port->looped);
	tasklet_setup(&port->loop_tasklet, receive_looped);
}

int hnsx_port_attach(struct hnsx_port *port, struct net_device *netdev)
{
	port->listener = hnsx_listener_get(dev_net(netdev), receive_from_socket);
	if (IS_ERR(port->listener))
		return PTR_ERR(port->listener);
	rcu_assign_pointer(port->netdev, netdev);
	list_add_rcu(&port->link, &ports);
	return 0;
}

void hnsx_port_detach(struct hnsx_port *port)
{
	if (!rcu_replace_pointer(port->netdev, NULL, lockdep_rtnl_is_held()))
		return;
	list_del_rcu(&port->link);
	synchronize_net();
	tasklet_kill(&port->loop_tasklet);
	skb_queue_purge(&port->looped);
	hnsx_listener_put(port->listener);
}
