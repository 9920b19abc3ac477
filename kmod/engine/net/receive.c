// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Ports come and go here, and frames find theirs. */
#include <linux/rtnetlink.h>

#include "engine/engine.h"
#include "engine/net/listener.h"
#include "engine/net/sockets.h"

#define ARRIVAL(skb) hnsx_unwrap(struct hnsx_arrival, &(skb)->cb)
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

/* The UDP payload in one piece, or NULL. NICs and GSO leave it in a page, where it can stay. */
static u8 *payload_of(struct sk_buff *skb)
{
	const struct skb_shared_info *shared = skb_shinfo(skb);

	if (skb_headlen(skb) == sizeof(struct udphdr) && shared->nr_frags == 1 &&
	    !shared->frag_list)
		return skb_frag_address(shared->frags);
	return skb_linearize(skb) ? NULL : skb->data + sizeof(struct udphdr);
}

/* @skb starts at its UDP header. */
static void hand_over(struct hnsx_port *port, struct sk_buff *skb, u16 vlan)
{
	u8 *payload = port ? payload_of(skb) : NULL;

	if (!payload) {
		kfree_skb(skb);
		return;
	}
	/* The engine may keep it for a while, and must not keep the netdev with it. */
	skb_dst_drop(skb);
	*ARRIVAL(skb) = (struct hnsx_arrival){
		.outer = skb_network_header(skb),
		.inner = payload,
		.outer_length = sizeof(struct udphdr) - skb_network_offset(skb),
		.inner_length = skb->len - sizeof(struct udphdr),
		.vlan = vlan,
	};
	hnsx_engine_receive(port->engine, ARRIVAL(skb));
}

void hnsx_arrival_free(struct hnsx_arrival *arrival)
{
	consume_skb(container_of((void *)arrival, struct sk_buff, cb));
}

static int receive_from_socket(struct sock *sk, struct sk_buff *skb)
{
	hand_over(port_under(skb->dev), skb, hnsx_vlan_of(skb->dev));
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
		hand_over(port, skb, ARRIVAL(skb)->vlan);
	}
	tasklet_schedule(tasklet);
}

enum hnsx_tx_result hnsx_port_loop(struct hnsx_port *port, struct sk_buff *frame, u16 vlan)
{
	bool attached = rcu_access_pointer(port->netdev);

	if (!attached || skb_queue_len_lockless(&port->looped) > MAX_LOOPED) {
		kfree_skb(frame);
		return attached ? HNSX_TX_NO_ROOM : HNSX_TX_FAILED;
	}
	ARRIVAL(frame)->vlan = vlan;
	__skb_pull(frame, skb_transport_offset(frame));
	skb_queue_tail(&port->looped, frame);
	tasklet_schedule(&port->loop_tasklet);
	return HNSX_TX_SENT;
}

void hnsx_port_init(struct hnsx_port *port, struct hnsx_engine *engine)
{
	port->engine = engine;
	skb_queue_head_init(&port->looped);
	tasklet_setup(&port->loop_tasklet, receive_looped);
}

int hnsx_port_attach(struct hnsx_port *port, struct net_device *netdev)
{
	int err;

	ASSERT_RTNL();
	port->listener = hnsx_listener_get(dev_net(netdev), receive_from_socket);
	if (IS_ERR(port->listener))
		return PTR_ERR(port->listener);
	err = hnsx_sockets_open(port, dev_net(netdev));
	if (err) {
		hnsx_listener_put(port->listener);
		return err;
	}
	rcu_assign_pointer(port->netdev, netdev);
	list_add_rcu(&port->link, &ports);
	return 0;
}

void hnsx_port_detach(struct hnsx_port *port)
{
	if (!rcu_replace_pointer(port->netdev, NULL, lockdep_rtnl_is_held()))
		return;
	list_del_rcu(&port->link);
	/* This also waits for the frames that are being received. */
	hnsx_sockets_close(port);
	/* A cached route points into its namespace, which may go long before the QP does. */
	hnsx_engine_release_routes(port->engine);
	tasklet_kill(&port->loop_tasklet);
	skb_queue_purge(&port->looped);
	hnsx_listener_put(port->listener);
}
