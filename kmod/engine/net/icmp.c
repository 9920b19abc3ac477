// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* ICMP errors about RoCEv2 packets. They are evidence for the engine, and have no other effect. */
#include <linux/icmp.h>
#include <linux/icmpv6.h>
#include <net/ipv6.h>

#include "engine/engine.h"
#include "engine/net/icmp.h"
#include "engine/net/listener.h"
#include "engine/net/netdev.h"

static bool describe_ipv4(const struct icmphdr *icmp, const struct iphdr *quoted,
			  struct hnsx_icmp_error *error)
{
	struct in6_addr destination;

	ipv6_addr_set_v4mapped(quoted->daddr, &destination);
	memcpy(error->destination, &destination, sizeof(destination));
	error->mtu = ntohs(icmp->un.frag.mtu);
	if (icmp->type == ICMP_TIME_EXCEEDED)
		error->kind = HNSX_ICMP_HOP_LIMIT;
	else if (icmp->code == ICMP_PORT_UNREACH)
		error->kind = HNSX_ICMP_PORT_CLOSED;
	else if (icmp->code == ICMP_FRAG_NEEDED)
		error->kind = HNSX_ICMP_TOO_BIG;
	else if (icmp->code == ICMP_NET_ANO || icmp->code == ICMP_HOST_ANO ||
		 icmp->code == ICMP_PKT_FILTERED)
		error->kind = HNSX_ICMP_PROHIBITED;
	return icmp->type == ICMP_TIME_EXCEEDED || icmp->type == ICMP_DEST_UNREACH;
}

static bool describe_ipv6(const struct icmp6hdr *icmp, const struct ipv6hdr *quoted,
			  struct hnsx_icmp_error *error)
{
	u8 type = icmp->icmp6_type, code = icmp->icmp6_code;

	memcpy(error->destination, &quoted->daddr, sizeof(quoted->daddr));
	error->mtu = ntohl(icmp->icmp6_mtu);
	if (type == ICMPV6_TIME_EXCEED)
		error->kind = HNSX_ICMP_HOP_LIMIT;
	else if (type == ICMPV6_PKT_TOOBIG)
		error->kind = HNSX_ICMP_TOO_BIG;
	else if (code == ICMPV6_PORT_UNREACH)
		error->kind = HNSX_ICMP_PORT_CLOSED;
	else if (code == ICMPV6_ADM_PROHIBITED || code == ICMPV6_POLICY_FAIL ||
		 code == ICMPV6_REJECT_ROUTE)
		error->kind = HNSX_ICMP_PROHIBITED;
	return type == ICMPV6_TIME_EXCEED || type == ICMPV6_PKT_TOOBIG ||
	       type == ICMPV6_DEST_UNREACH;
}

/*
 * The data of @skb and its network header are the quoted packet's, and the ICMP header has been
 * pulled. The error is always disowned, so that UDP does nothing to the socket.
 */
int hnsx_note_icmp_error(struct sock *sk, struct sk_buff *skb)
{
	struct list_head *subscriptions = rcu_dereference_sk_user_data(sk);
	struct hnsx_icmp_error error = {
		.kind = HNSX_ICMP_UNREACHABLE,
		.netns = sock_net(sk)->net_cookie,
	};
	struct hnsx_subscription *each;
	bool is_error;

	if (sk->sk_family == AF_INET)
		is_error = describe_ipv4((struct icmphdr *)skb->data - 1, ip_hdr(skb), &error);
	else
		is_error = describe_ipv6((struct icmp6hdr *)skb->data - 1, ipv6_hdr(skb), &error);
	if (!subscriptions || !is_error)
		return -ENOENT;

	/* A router need quote no more than the UDP header. */
	skb_copy_bits(skb, skb_transport_offset(skb) + sizeof(struct udphdr), error.bth,
		      sizeof(error.bth));
	list_for_each_entry_rcu(each, subscriptions, link)
		hnsx_engine_icmp_error(each->port->engine, &error);
	return -ENOENT;
}
