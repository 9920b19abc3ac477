// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Frames find their port here. */
#include <linux/if_vlan.h>
#include <net/ip.h>
#include <net/l3mdev.h>
#include <net/route.h>
#include <net/udp.h>

#include "engine/engine.h"
#include "engine/net/batch.h"
#include "engine/net/listener.h"
#include "engine/net/receive.h"

#define LOOPED_TO(skb) hnsx_unwrap(struct hnsx_ingress, &(skb)->cb)
#define MAX_LOOPED 4096

static bool is_batch(const struct sk_buff *skb)
{
	return skb_is_gso(skb) && skb_shinfo(skb)->gso_type & SKB_GSO_UDP_L4 && !skb->encapsulation;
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

/* @skb starts at its UDP header. If it is NULL, or memory is short, @port counts the loss. */
static bool make_arrival(struct hnsx_port *port, struct sk_buff *skb)
{
	u8 *payload = NULL;

	if (skb)
		payload = is_batch(skb) ? skb->data + sizeof(struct udphdr) : payload_of(skb);
	if (!payload) {
		hnsx_engine_arrival_lost(port->engine);
		kfree_skb_reason(skb, SKB_DROP_REASON_NOMEM);
		return false;
	}
	/* The engine may keep it for a while, and must not keep the netdev with it. */
	skb_dst_drop(skb);
	*ARRIVAL(skb) = (struct hnsx_arrival){
		.outer = skb_network_header(skb),
		.inner = payload,
		.outer_length = sizeof(struct udphdr) - skb_network_offset(skb),
		.inner_length = skb->len - sizeof(struct udphdr),
	};
	if (is_batch(skb))
		hnsx_batch_start(skb);
	return true;
}

struct hnsx_arrival *hnsx_arrival_clone(const struct hnsx_arrival *arrival)
{
	struct sk_buff *skb = skb_clone(hnsx_skb_of(arrival), GFP_ATOMIC | __GFP_NOWARN);

	if (!skb)
		return NULL;
	ARRIVAL(skb)->following = 0;
	return ARRIVAL(skb);
}

void hnsx_arrival_free(struct hnsx_arrival *arrival)
{
	static const enum skb_drop_reason reasons[] = {
		[HNSX_DROP_MALFORMED] = SKB_DROP_REASON_INVALID_PROTO,
		[HNSX_DROP_CHECKSUM] = SKB_DROP_REASON_SKB_CSUM,
		[HNSX_DROP_NO_ADDRESS] = SKB_DROP_REASON_OTHERHOST,
		[HNSX_DROP_NO_QP] = SKB_DROP_REASON_NO_SOCKET,
		[HNSX_DROP_REFUSED] = SKB_DROP_REASON_SOCKET_FILTER,
		[HNSX_DROP_NO_BUFFER] = SKB_DROP_REASON_SOCKET_RCVBUFF,
		[HNSX_DROP_TOO_LONG] = SKB_DROP_REASON_PKT_TOO_BIG,
	};
	struct sk_buff *skb = hnsx_skb_of(arrival);

	if (arrival->drop)
		kfree_skb_reason(skb, reasons[arrival->drop]);
	else
		napi_consume_skb(skb, 1);
}

/* In a VRF, skb->dev is the VRF's own netdev. */
static struct hnsx_location location_of(const struct sk_buff *skb)
{
	return (struct hnsx_location){
		.netns = dev_net(skb->dev)->net_cookie,
		.vrf = l3mdev_master_ifindex_rcu(skb->dev),
		.ifindex = hnsx_is_ipv4(skb) ? inet_sdif(skb) ?: inet_iif(skb) : IP6CB(skb)->iif,
	};
}

static struct hnsx_ingress ingress_at(const struct hnsx_port *port, const struct net_device *netdev,
				      struct hnsx_location location)
{
	const struct net_device *own = rcu_dereference(port->netdev);
	struct hnsx_ingress ingress = {
		.location = location,
		.vlan = HNSX_OTHER_LINK,
		.in_port_netns = own && net_eq(dev_net(own), dev_net(netdev)),
	};

	if (netdev == own)
		ingress.vlan = HNSX_UNTAGGED;
	else if (is_vlan_dev(netdev) && vlan_dev_real_dev(netdev) == own)
		ingress.vlan = vlan_dev_vlan_id(netdev);
	return ingress;
}

static bool is_for_group(const struct sk_buff *skb)
{
	return hnsx_is_ipv4(skb) ? ipv4_is_multicast(ip_hdr(skb)->daddr) :
				   ipv6_addr_is_multicast(&ipv6_hdr(skb)->daddr);
}

/* A group belongs to a link, so each port that is under that link gets a copy. */
static void receive_for_group(struct list_head *subscriptions, struct sk_buff *skb)
{
	struct hnsx_location location = location_of(skb);
	struct net_device *link = dev_get_by_index_rcu(dev_net(skb->dev), location.ifindex);
	struct hnsx_subscription *each;

	list_for_each_entry_rcu(each, subscriptions, link) {
		struct net_device *own = rcu_dereference(each->port->netdev);
		struct hnsx_ingress ingress;
		struct sk_buff *copy;

		if (!own || !link || !hnsx_is_at_or_above(link, own))
			continue;
		ingress = ingress_at(each->port, link, location);
		copy = skb_clone(skb, GFP_ATOMIC | __GFP_NOWARN);
		if (make_arrival(each->port, copy))
			hnsx_engine_receive(each->port->engine, ARRIVAL(copy), &ingress);
	}
	consume_skb(skb);
}

/* If no port has any claim, @port gets the frame, and counts it. */
static struct hnsx_port *strongest_claim(struct list_head *subscriptions, struct hnsx_port *port,
					 struct sk_buff *skb, struct hnsx_location location)
{
	struct hnsx_subscription *each;
	u64 strongest = 0;

	list_for_each_entry_rcu(each, subscriptions, link) {
		struct hnsx_ingress ingress = ingress_at(each->port, skb->dev, location);
		u64 claim = hnsx_engine_claim(each->port->engine, ARRIVAL(skb), &ingress);

		if (claim > strongest) {
			strongest = claim;
			port = each->port;
		}
	}
	return port;
}

static void receive_for_one(struct list_head *subscriptions, struct hnsx_subscription *first,
			    struct sk_buff *skb)
{
	struct hnsx_location location = location_of(skb);
	struct hnsx_port *port = first->port;
	struct hnsx_ingress ingress;

	if (!make_arrival(port, skb))
		return;
	if (list_next_or_null_rcu(subscriptions, &first->link, struct hnsx_subscription, link))
		port = strongest_claim(subscriptions, port, skb, location);
	ingress = ingress_at(port, skb->dev, location);
	hnsx_engine_receive(port->engine, ARRIVAL(skb), &ingress);
}

static void receive(struct sock *sk, struct sk_buff *skb)
{
	struct list_head *subscriptions = rcu_dereference_sk_user_data(sk);
	struct hnsx_subscription *first = NULL;

	if (subscriptions)
		first = list_first_or_null_rcu(subscriptions, struct hnsx_subscription, link);
	if (!first)
		kfree_skb_reason(skb, SKB_DROP_REASON_NO_SOCKET); /* the socket is closing */
	else if (is_for_group(skb))
		receive_for_group(subscriptions, skb);
	else
		receive_for_one(subscriptions, first, skb);
}

int hnsx_receive_from_socket(struct sock *sk, struct sk_buff *skb)
{
	struct sk_buff *segments, *next;

	if (!is_batch(skb) || (!is_for_group(skb) && hnsx_batch_is_usable(skb))) {
		receive(sk, skb);
		return 0;
	}
	__skb_push(skb, -skb_mac_offset(skb));
	segments = udp_rcv_segment(sk, skb, hnsx_is_ipv4(skb));
	skb_list_walk_safe(segments, skb, next) {
		skb_mark_not_on_list(skb);
		skb_gso_reset(skb);
		__skb_pull(skb, skb_transport_offset(skb));
		receive(sk, skb);
	}
	return 0;
}

void hnsx_receive_looped(struct tasklet_struct *tasklet)
{
	struct hnsx_port *port = from_tasklet(port, tasklet, loop_tasklet);
	unsigned int budget;

	for (budget = 2 * NAPI_POLL_WEIGHT; budget; budget--) {
		struct sk_buff *skb = skb_dequeue(&port->looped);
		struct hnsx_ingress ingress;

		if (!skb)
			return;
		ingress = *LOOPED_TO(skb);
		if (make_arrival(port, skb))
			hnsx_engine_receive(port->engine, ARRIVAL(skb), &ingress);
	}
	tasklet_schedule(tasklet);
}

enum hnsx_tx_result hnsx_port_loop(struct hnsx_port *port, struct sk_buff *frame,
				   const struct hnsx_ingress *ingress)
{
	bool attached = rcu_access_pointer(port->netdev);

	if (!attached || skb_queue_len_lockless(&port->looped) > MAX_LOOPED) {
		kfree_skb_reason(frame, attached ? SKB_DROP_REASON_CPU_BACKLOG :
						   SKB_DROP_REASON_DEV_READY);
		return attached ? HNSX_TX_NO_ROOM : HNSX_TX_NO_INTERFACE;
	}
	*LOOPED_TO(frame) = *ingress;
	__skb_pull(frame, skb_transport_offset(frame));
	skb_queue_tail(&port->looped, frame);
	tasklet_schedule(&port->loop_tasklet);
	return HNSX_TX_SENT;
}
