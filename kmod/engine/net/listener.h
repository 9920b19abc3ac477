/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The UDP sockets on the RoCEv2 port, which the ports of a network namespace share. */
#ifndef HNSX_ENGINE_NET_LISTENER_H
#define HNSX_ENGINE_NET_LISTENER_H

#include <net/udp_tunnel.h>

struct hnsx_listener;

/* Both need the RTNL. The sockets do not hold the namespace: put them when its netdevs go. */
struct hnsx_listener *hnsx_listener_get(struct net *net, udp_tunnel_encap_rcv_t receive);
void hnsx_listener_put(struct hnsx_listener *listener);

#endif /* HNSX_ENGINE_NET_LISTENER_H */
