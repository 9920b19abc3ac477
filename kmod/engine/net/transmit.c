// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Frames leave with the IP header that the engine built, since the ICRC covers it. The kernel
 * supplies the route and the neighbour.
 */
#include <linux/etherdevice.h>
#include <net/ip.h>
#include <net/ip6_route.h>
#include <net/route.h>
#include <rdma/ib_verbs.h>

#include "engine/net/netdev.h"
#include "engine/net/gso.h"

struct sk_buff *hnsx_frame_alloc(u32 outer, u32 inner, u8 **bytes)
{
	struct sk_buff *skb = alloc_skb(NET_SKB_PAD + outer + inner, GFP_ATOMIC | __GFP_NOWARN);

	if (!skb)
		return NULL;
	skb_reserve(skb, NET_SKB_PAD);
	skb_reset_network_header(skb);
	skb_set_transport_header(skb, outer - sizeof(struct udphdr));
	*bytes = skb_put(skb, outer + inner);
	return skb;
}

void hnsx_frame_free(struct sk_buff *frame)
{
	kfree_skb(frame);
}

void hnsx_flow_release(struct hnsx_flow *flow)
{
	dst_release(flow->route);
	flow->route = NULL;
}

struct source_search {
	const struct hnsx_flow *flow;
	struct net_device *found;
};

static int consider_source(struct net_device *netdev, struct netdev_nested_priv *priv)
{
	struct source_search *search = priv->data;

	if (net_eq(dev_net(netdev), dev_net(search->found)) &&
	    hnsx_vlan_of(netdev) == search->flow->vlan &&
	    ether_addr_equal_unaligned(netdev->dev_addr, search->flow->mac))
		search->found = netdev;
	return 0;
}

/* A GID names its interface by VLAN and MAC. Of a bond and its member, the bond has the address. */
static struct net_device *source_netdev(struct net_device *netdev, const struct hnsx_flow *flow)
{
	struct source_search search = { .flow = flow, .found = netdev };
	struct netdev_nested_priv priv = { .data = &search };

	netdev_walk_all_upper_dev_rcu(netdev, consider_source, &priv);
	return search.found;
}

static void route_ipv4(struct net_device *netdev, struct hnsx_flow *flow)
{
	struct flowi4 key = {
		.flowi4_oif = netdev->ifindex,
		.flowi4_proto = IPPROTO_UDP,
		.flowi4_tos = flow->traffic_class,
		.fl4_sport = htons(flow->source_port),
		.fl4_dport = htons(ROCE_V2_UDP_DPORT),
	};
	struct rtable *route;

	memcpy(&key.saddr, &flow->source[12], sizeof(key.saddr));
	memcpy(&key.daddr, &flow->destination[12], sizeof(key.daddr));
	route = ip_route_output_key(dev_net(netdev), &key);
	if (!IS_ERR(route))
		flow->route = &route->dst;
}

static void route_ipv6(struct net_device *netdev, struct hnsx_flow *flow)
{
	struct flowi6 key = {
		.flowi6_oif = netdev->ifindex,
		.flowi6_proto = IPPROTO_UDP,
		.flowlabel = ip6_make_flowinfo(flow->traffic_class, 0),
		.fl6_sport = htons(flow->source_port),
		.fl6_dport = htons(ROCE_V2_UDP_DPORT),
	};
	struct dst_entry *route;

	memcpy(&key.saddr, flow->source, sizeof(key.saddr));
	memcpy(&key.daddr, flow->destination, sizeof(key.daddr));
	route = ipv6_stub->ipv6_dst_lookup_flow(dev_net(netdev), NULL, &key, NULL);
	if (IS_ERR(route))
		return;
	flow->route = route;
	flow->route_cookie = rt6_get_cookie(container_of(route, struct rt6_info, dst));
}

static bool find_route(struct net_device *netdev, struct hnsx_flow *flow)
{
	if (flow->route && dst_check(flow->route, flow->route_cookie))
		return true;
	hnsx_flow_release(flow);
	if (flow->ipv4)
		route_ipv4(source_netdev(netdev, flow), flow);
	else
		route_ipv6(source_netdev(netdev, flow), flow);
	return flow->route;
}

static int send_routed(struct net *net, const struct hnsx_flow *flow, struct sk_buff *skb)
{
	skb_dst_set(skb, dst_clone(flow->route));
	if (skb_is_nonlinear(skb))
		hnsx_gso_finish(skb, flow);
	return flow->ipv4 ? ip_local_out(net, NULL, skb) : ip6_local_out(net, NULL, skb);
}

bool hnsx_port_transmit(struct hnsx_port *port, struct hnsx_flow *flow, struct sk_buff *frame)
{
	struct net_device *netdev;
	int status = NET_XMIT_DROP;

	rcu_read_lock();
	netdev = rcu_dereference(port->netdev);
	if (netdev && find_route(netdev, flow))
		status = send_routed(dev_net(netdev), flow, frame);
	else
		kfree_skb(frame);
	rcu_read_unlock();
	return !net_xmit_eval(status);
}
