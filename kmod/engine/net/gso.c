// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A GSO batch is one skb: the first packet is linear, and the rest are in pages. */
#include <linux/udp.h>
#include <net/ip6_checksum.h>
#include <net/sock.h>
#include <net/udp.h>

#include "engine/net/netdev.h"
#include "engine/net/gso.h"

/* Leaves room for any link's headers within GSO_LEGACY_MAX_SIZE. */
#define MAX_BATCH_BYTES (SZ_64K - SZ_1K)

/* Filled in turn. By the time that one comes round it is usually free, and need not be cleared. */
struct batch_pages {
	struct page_frag ring[16];
	u32 now;
};

static DEFINE_PER_CPU(struct batch_pages, batch_pages); /* used with bottom halves off */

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

u8 *hnsx_gso_room(struct sk_buff *frame, u32 length)
{
	struct batch_pages *pages = this_cpu_ptr(&batch_pages);
	struct page_frag *page = &pages->ring[pages->now];

	if (frame->len + length > MAX_BATCH_BYTES || skb_shinfo(frame)->nr_frags == MAX_SKB_FRAGS)
		return NULL;
	if (page->page && page->size - page->offset < length && page_ref_count(page->page) > 1) {
		pages->now = (pages->now + 1) % ARRAY_SIZE(pages->ring);
		page = &pages->ring[pages->now];
	}
	if (!skb_page_frag_refill(length, page, GFP_ATOMIC | __GFP_NOWARN))
		return NULL;
	/* When memory is short a refill gives one page. If that is too small, do not keep it. */
	if (page->size - page->offset < length) {
		put_page(page->page);
		page->page = NULL;
		return NULL;
	}
	return page_address(page->page) + page->offset;
}

void hnsx_gso_append(struct sk_buff *frame, u32 length)
{
	struct batch_pages *pages = this_cpu_ptr(&batch_pages);
	struct page_frag *page = &pages->ring[pages->now];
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

void hnsx_gso_exit(void)
{
	unsigned int cpu, i;

	for_each_possible_cpu(cpu) {
		const struct batch_pages *pages = per_cpu_ptr(&batch_pages, cpu);

		for (i = 0; i < ARRAY_SIZE(pages->ring); i++) {
			if (pages->ring[i].page)
				put_page(pages->ring[i].page);
		}
	}
}
