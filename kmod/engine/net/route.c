// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The longest prefix wins, as for a socket. Among equal ones the netdev that has the source address
 * does, so that two devices in one subnet each use their own link.
 */
#include <linux/udp.h>
#include <net/inet_ecn.h>
#include <net/ip6_route.h>
#include <net/ip_fib.h>
#include <net/route.h>

#include "engine/net/route.h"

void hnsx_flow_release(struct hnsx_flow *flow)
{
	dst_release(flow->route);
	flow->route = NULL;
}

static bool look_up(struct net *net, struct flowi4 key, int oif, struct fib_result *result)
{
	key.flowi4_oif = oif;
	return !fib_lookup(net, &key, result, 0);
}

/* IPv6 chooses so by itself. IPv4 would take a given netdev even if no route led through it. */
static int choose_oif(struct net *net, struct net_device *netdev, const struct flowi4 *key)
{
	int any = l3mdev_master_ifindex_rcu(netdev);
	struct fib_result own, best;
	bool takes_own;

	if (ipv4_is_multicast(key->daddr))
		takes_own = true;
	else if (!look_up(net, *key, netdev->ifindex, &own))
		takes_own = false;
	else if (!look_up(net, *key, any, &best))
		takes_own = true;
	else if (best.type == RTN_LOCAL) /* another netdev of ours, which the link may lead to */
		takes_own = !(netdev->flags & IFF_NOARP);
	else
		takes_own = own.prefixlen >= best.prefixlen;
	return takes_own ? netdev->ifindex : any;
}

static void route_ipv4(struct net *net, struct net_device *netdev, struct hnsx_flow *flow,
		       struct sk_buff *skb)
{
	const struct udphdr *udp = udp_hdr(skb);
	const struct iphdr *ip = ip_hdr(skb);
	struct flowi4 key = {};
	struct rtable *route;

	flowi4_init_output(&key, 0, 0, ip->tos & ~INET_ECN_MASK, RT_SCOPE_UNIVERSE, IPPROTO_UDP, 0,
			   ip->daddr, ip->saddr, udp->dest, udp->source, GLOBAL_ROOT_UID);
	key.flowi4_oif = choose_oif(net, netdev, &key);
	route = ip_route_output_key(net, &key);
	if (!IS_ERR(route))
		flow->route = &route->dst;
}

static void route_ipv6(struct net *net, struct net_device *netdev, struct hnsx_flow *flow,
		       struct sk_buff *skb)
{
	struct flowi6 key = {
		.flowi6_oif = netdev->ifindex,
		.flowi6_proto = IPPROTO_UDP,
		.flowlabel = ip6_make_flowinfo(ipv6_get_dsfield(ipv6_hdr(skb)) & ~INET_ECN_MASK, 0),
		.saddr = ipv6_hdr(skb)->saddr,
		.daddr = ipv6_hdr(skb)->daddr,
		.fl6_sport = udp_hdr(skb)->source,
		.fl6_dport = udp_hdr(skb)->dest,
	};
	struct dst_entry *route;

	/* The link-local GID is there even so. */
	if (!ipv6_mod_enabled())
		return;
	route = ip6_dst_lookup_flow(net, NULL, &key, NULL);
	if (IS_ERR(route))
		return;
	flow->route = route;
	flow->route_cookie = rt6_get_cookie(container_of(route, struct rt6_info, dst));
}

bool hnsx_flow_route(struct hnsx_flow *flow, struct net *net, struct net_device *netdev,
		     struct sk_buff *skb)
{
	if (flow->route && dst_check(flow->route, flow->route_cookie))
		return true;
	hnsx_flow_release(flow);
	if (hnsx_is_ipv4(skb))
		route_ipv4(net, netdev, flow, skb);
	else
		route_ipv6(net, netdev, flow, skb);
	if (flow->route)
		flow->mtu = min_t(u32, dst_mtu(flow->route), U16_MAX);
	return flow->route;
}

/* The first packet of a frame is its linear part, and none is longer. */
bool hnsx_meets_learnt_mtu(const struct dst_entry *route, const struct sk_buff *skb)
{
	const struct rt6_info *ipv6 = container_of(route, struct rt6_info, dst);
	const struct fib6_info *origin;
	u32 configured;

	if (hnsx_is_ipv4(skb)) {
		if (!container_of(route, struct rtable, dst)->rt_pmtu)
			return false;
		configured = dst_metric_raw(route, RTAX_MTU);
	} else {
		origin = ipv6->rt6i_flags & RTF_CACHE ? rcu_dereference(ipv6->from) : NULL;
		if (!origin)
			return false;
		configured = origin->fib6_pmtu;
	}
	return !configured || skb_headlen(skb) <= configured;
}
