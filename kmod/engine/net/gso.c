// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A GSO batch is one skb: the first packet is linear, and the rest are in pages. */
#include <linux/udp.h>
#include <net/ip6_checksum.h>
#include <net/sock.h>
#include <net/udp.h>
#include <rdma/ib_pack.h>

#include "engine/net/frame_pages.h"
#include "engine/net/gso.h"
#include "engine/net/netdev.h"

/* Leaves room for any link's headers within GSO_LEGACY_MAX_SIZE. */
#define MAX_BATCH_BYTES (SZ_64K - SZ_1K)

u32 hnsx_gso_limit(struct hnsx_port *port)
{
	struct net_device *netdev;
	u32 limit = 1;

	rcu_read_lock();
	netdev = rcu_dereference(port->netdev);
	/* A batch needs a UDP checksum. Taken by the CPU, that costs more than the batch saves. */
	if (netdev && READ_ONCE(netdev->features) & NETIF_F_CSUM_MASK)
		limit = min_t(u32, READ_ONCE(netdev->gso_max_segs), UDP_MAX_SEGMENTS);
	rcu_read_unlock();
	return limit;
}

u8 *hnsx_gso_room(struct sk_buff *frame, u32 length, u32 payload)
{
	struct page_frag *page;

	if (frame->len + length > MAX_BATCH_BYTES || skb_shinfo(frame)->nr_frags == MAX_SKB_FRAGS)
		return NULL;
	page = hnsx_frame_pages_room(length, length - payload - IB_ICRC_BYTES,
				     hnsx_payload_alignment(payload));
	return page ? page_address(page->page) + page->offset : NULL;
}

void hnsx_gso_append(struct sk_buff *frame, u32 length)
{
	struct page_frag *page = hnsx_frame_pages_current();
	int fragments = skb_shinfo(frame)->nr_frags;

	if (skb_can_coalesce(frame, fragments, page->page, page->offset)) {
		skb_frag_size_add(&skb_shinfo(frame)->frags[fragments - 1], length);
	} else {
		get_page(page->page);
		skb_fill_page_desc(frame, fragments, page->page, page->offset, length);
	}
	skb_len_add(frame, length);
	page->offset += length;
}

void hnsx_gso_finish(struct sk_buff *frame)
{
	struct skb_shared_info *shared = skb_shinfo(frame);
	u32 length = frame->len - skb_transport_offset(frame);
	struct udphdr *udp = udp_hdr(frame);

	shared->gso_type = SKB_GSO_UDP_L4;
	shared->gso_size = length - frame->data_len - sizeof(*udp);
	shared->gso_segs = 1 + DIV_ROUND_UP(frame->data_len, shared->gso_size);

	/* Segmentation needs a UDP checksum. The ICRC leaves that field out. */
	udp->len = htons(length);
	if (hnsx_is_ipv4(frame))
		udp->check = ~udp_v4_check(length, ip_hdr(frame)->saddr, ip_hdr(frame)->daddr, 0);
	else
		udp->check = ~udp_v6_check(length, &ipv6_hdr(frame)->saddr, &ipv6_hdr(frame)->daddr,
					   0);
	frame->ip_summed = CHECKSUM_PARTIAL;
	frame->csum_start = skb_transport_header(frame) - frame->head;
	frame->csum_offset = offsetof(struct udphdr, check);
}
