// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Frames leave with the IP header that the engine built, since the ICRC covers it. The kernel
 * supplies the route and the neighbour.
 */
#include <linux/if_vlan.h>
#include <linux/udp.h>
#include <net/ip.h>
#include <net/ipv6.h>
#include <rdma/ib_pack.h>

#include "engine/net/frame_pages.h"
#include "engine/net/gso.h"
#include "engine/net/interface.h"
#include "engine/net/route.h"

/* Unlike kmalloc()'s, this memory is neither cleared nor rounded up to a power of two. */
static struct sk_buff *build_in_pages(u32 length, u32 alignment)
{
	u32 size = SKB_DATA_ALIGN(length) + SKB_DATA_ALIGN(sizeof(struct skb_shared_info));
	struct page_frag *page = hnsx_frame_pages_room(size, 0,
						       max_t(u32, alignment, SMP_CACHE_BYTES));
	struct sk_buff *skb;

	skb = page ? napi_build_skb(page_address(page->page) + page->offset, size) : NULL;
	if (skb) {
		get_page(page->page);
		page->offset += size;
	}
	return skb;
}

struct sk_buff *hnsx_frame_alloc(u32 outer, u32 inner, u32 payload, u8 **bytes)
{
	u32 headers = outer + inner - payload - IB_ICRC_BYTES;
	u32 alignment = hnsx_payload_alignment(payload);
	u32 headroom = ALIGN(NET_SKB_PAD + headers, alignment) - headers;
	struct sk_buff *skb = build_in_pages(headroom + outer + inner, alignment);

	/* Those pages come eight at a time, or singly. Fragmented memory may still have two. */
	if (!skb)
		skb = alloc_skb(headroom + outer + inner, GFP_ATOMIC | __GFP_NOWARN);
	if (!skb)
		return NULL;
	skb_reserve(skb, headroom);
	skb_reset_network_header(skb);
	skb_set_transport_header(skb, outer - sizeof(struct udphdr));
	*bytes = skb_put(skb, outer + inner);
	return skb;
}

void hnsx_frame_free(struct sk_buff *frame)
{
	consume_skb(frame);
}

/* Otherwise the frame waits for ARP, perhaps for seconds, and must hold up no QP meanwhile. */
static bool has_neighbour(struct sk_buff *skb)
{
	struct neighbour *neighbour = dst_neigh_lookup_skb(skb_dst(skb), skb);
	bool resolved;

	if (!neighbour)
		return false;
	resolved = READ_ONCE(neighbour->nud_state) & NUD_VALID;
	neigh_release(neighbour);
	return resolved;
}

/*
 * A QP cannot make its packets smaller, so a path MTU that was learnt is of no use to it. Obeying
 * one would let a single forged ICMP message end every connection to that peer.
 */
static int send_routed(struct hnsx_port *port, struct net *net, const struct hnsx_flow *flow,
		       struct sk_buff *skb, struct sock *sk)
{
	struct sock *unlimited = NULL;

	skb_dst_set(skb, dst_clone(flow->route));
	skb->priority = flow->priority;
	if (skb_is_nonlinear(skb))
		hnsx_gso_finish(skb);
	if (unlikely(hnsx_meets_learnt_mtu(flow->route, skb)))
		unlimited = port->without_path_mtu->sk;

	/* IPv6 goes by the frame's owner, and IPv4 by the socket that is passed. */
	if (unlimited && !hnsx_is_ipv4(skb))
		skb_set_owner_w(skb, unlimited);
	else if (sk && has_neighbour(skb))
		skb_set_owner_w(skb, sk);
	return hnsx_is_ipv4(skb) ? ip_local_out(net, unlimited, skb) :
				   ip6_local_out(net, NULL, skb);
}

static enum hnsx_tx_result result_of(int status)
{
	if (status == NET_XMIT_DROP || status == -ENOBUFS || status == -ENOMEM)
		return HNSX_TX_NO_ROOM;
	if (status == -EMSGSIZE)
		return HNSX_TX_TOO_LONG;
	if (status == -EPERM)
		return HNSX_TX_FILTERED;
	return net_xmit_eval(status) ? HNSX_TX_NO_ROUTE : HNSX_TX_SENT;
}

static struct net_device *netdev_of(struct hnsx_port *port, struct hnsx_source source)
{
	struct net_device *own = rcu_dereference(port->netdev);

	if (own && source.interface)
		return rcu_dereference(source.interface->netdev);
	if (own && source.vlan != HNSX_UNTAGGED)
		return __vlan_find_dev_deep_rcu(own, htons(ETH_P_8021Q), source.vlan);
	return own;
}

enum hnsx_tx_result hnsx_port_transmit(struct hnsx_port *port, struct hnsx_source source,
				       struct hnsx_flow *flow, struct sk_buff *frame,
				       struct hnsx_sender sender)
{
	enum hnsx_tx_result result;
	struct net_device *netdev;
	struct net *net = NULL;
	struct sock *sk = NULL;

#ifdef CONFIG_XPS
	frame->sender_cpu = sender.cpu + 1;
#endif
	rcu_read_lock();
	netdev = netdev_of(port, source);
	if (netdev)
		net = (source.interface ?: port->interface)->net;
	if (netdev && hnsx_flow_route(flow, net, netdev, frame)) {
		if (sender.socket != HNSX_NO_SOCKET)
			sk = port->sockets[sender.socket].socket->sk;
		result = result_of(send_routed(port, net, flow, frame, sk));
	} else {
		result = netdev ? HNSX_TX_NO_ROUTE : HNSX_TX_NO_INTERFACE;
		kfree_skb_reason(frame, netdev ? SKB_DROP_REASON_IP_OUTNOROUTES :
						 SKB_DROP_REASON_DEV_READY);
	}
	rcu_read_unlock();
	return result;
}
