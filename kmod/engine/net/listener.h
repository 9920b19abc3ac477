/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The UDP sockets on the RoCEv2 port: a pair for each namespace and VRF, which ports share. */
#ifndef HNSX_ENGINE_NET_LISTENER_H
#define HNSX_ENGINE_NET_LISTENER_H

#include <net/udp_tunnel.h>

struct hnsx_listener;
struct hnsx_port;

struct hnsx_subscription {
	struct list_head link;
	struct hnsx_listener *listener;
	struct hnsx_port *port;
	unsigned int users;
	struct rcu_head rcu;
};

/*
 * The caller serialises these. The sockets do not hold the namespace: unsubscribe when its netdevs
 * go. A socket's user data is the RCU list of its subscriptions, one for each port.
 */
struct hnsx_subscription *hnsx_subscribe(struct net *net, int vrf, struct hnsx_port *port,
					 udp_tunnel_encap_rcv_t receive);
void hnsx_unsubscribe(struct hnsx_subscription *subscription);

#endif /* HNSX_ENGINE_NET_LISTENER_H */
