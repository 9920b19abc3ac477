// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <net/udp.h>
#include <rdma/ib_pack.h>
#include <rdma/ib_verbs.h>

#include "engine/net/batch.h"

#define BTH_QPN_OFFSET 5
#define BTH_QPN_BYTES 3

#ifdef CONFIG_NETFILTER
/*
 * UDP segments whatever comes to a tunnel's socket, unless it is marked as a tunnel's. The mark is
 * safe here, where the batch can no longer be forwarded and every firewall has seen it.
 */
static unsigned int mark_batch(void *unused, struct sk_buff *skb, const struct nf_hook_state *state)
{
	if (skb_is_gso(skb) && skb_shinfo(skb)->gso_type & SKB_GSO_UDP_L4 && !skb_cloned(skb) &&
	    !skb->encapsulation && skb->pkt_type == PACKET_HOST &&
	    skb_transport_offset(skb) + sizeof(struct udphdr) <= skb_headlen(skb) &&
	    udp_hdr(skb)->dest == htons(ROCE_V2_UDP_DPORT))
		skb_shinfo(skb)->gso_type |= SKB_GSO_UDP_TUNNEL;
	return NF_ACCEPT;
}

int hnsx_batches_allow(struct sock *sk, struct nf_hook_ops *hook)
{
	*hook = (struct nf_hook_ops){
		.hook = mark_batch,
		.pf = sk->sk_family == AF_INET ? NFPROTO_IPV4 : NFPROTO_IPV6,
		.hooknum = NF_INET_LOCAL_IN,
		.priority = INT_MAX,
	};
	udp_allow_gso(sk);
	return nf_register_net_hook(sock_net(sk), hook);
}

void hnsx_batches_forbid(struct sock *sk, struct nf_hook_ops *hook)
{
	nf_unregister_net_hook(sock_net(sk), hook);
}
#else
int hnsx_batches_allow(struct sock *sk, struct nf_hook_ops *hook)
{
	return 0;
}

void hnsx_batches_forbid(struct sock *sk, struct nf_hook_ops *hook)
{
}
#endif

static u32 payload_length(const struct sk_buff *skb)
{
	return skb->len - sizeof(struct udphdr);
}

static bool is_for_qp(const u8 *first, const u8 *bytes, u32 length, u32 each)
{
	u32 offset;

	for (offset = 0; offset < length; offset += each) {
		if (length - offset < IB_BTH_BYTES ||
		    memcmp(bytes + offset + BTH_QPN_OFFSET, first + BTH_QPN_OFFSET, BTH_QPN_BYTES))
			return false;
	}
	return true;
}

bool hnsx_batch_is_usable(struct sk_buff *skb)
{
	const struct skb_shared_info *shared = skb_shinfo(skb);
	const u8 *first = skb->data + sizeof(struct udphdr);
	u32 length = skb_headlen(skb) - sizeof(struct udphdr);
	u32 each = shared->gso_size;
	int i;

	if (shared->frag_list || each < IB_BTH_BYTES || payload_length(skb) > U8_MAX * each ||
	    !length || !is_for_qp(first, first, length, each))
		return false;
	for (i = 0; i < shared->nr_frags; i++) {
		const u8 *bytes = skb_frag_address(&shared->frags[i]);

		if (length % each)
			return false;
		length = skb_frag_size(&shared->frags[i]);
		if (!bytes || !length || !is_for_qp(first, bytes, length, each))
			return false;
	}
	return true;
}

void hnsx_batch_start(struct sk_buff *skb)
{
	struct hnsx_arrival *arrival = ARRIVAL(skb);
	u32 each = skb_shinfo(skb)->gso_size;

	arrival->inner_length = min(each, payload_length(skb));
	arrival->following = (payload_length(skb) - 1) / each;
	arrival->in_batch = true;
}

/* Of the linear part and that many fragments. */
static u8 *end_of(const struct sk_buff *skb, u32 fragments)
{
	const skb_frag_t *last;

	if (!fragments)
		return skb_tail_pointer(skb);
	last = &skb_shinfo(skb)->frags[fragments - 1];
	return skb_frag_address(last) + skb_frag_size(last);
}

bool hnsx_arrival_advance(struct hnsx_arrival *arrival)
{
	const struct sk_buff *skb = hnsx_skb_of(arrival);
	const struct skb_shared_info *shared = skb_shinfo(skb);

	if (!arrival->following)
		return false;
	arrival->following--;
	arrival->inner += arrival->inner_length;
	if (arrival->inner == end_of(skb, arrival->fragments))
		arrival->inner = skb_frag_address(&shared->frags[arrival->fragments++]);
	if (!arrival->following)
		arrival->inner_length = end_of(skb, arrival->fragments) - arrival->inner;
	return true;
}
