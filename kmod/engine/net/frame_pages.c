// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/percpu.h>
#include <net/sock.h>

#include "engine/net/frame_pages.h"

/* Filled in turn. By the time that one comes round it is usually free, and need not be cleared. */
struct frame_pages {
	struct page_frag ring[16];
	u32 now;
};

static DEFINE_PER_CPU(struct frame_pages, frame_pages);

struct page_frag *hnsx_frame_pages_current(void)
{
	struct frame_pages *pages = this_cpu_ptr(&frame_pages);

	return &pages->ring[pages->now];
}

static bool has_room(const struct page_frag *page, u32 length)
{
	return page->page && page->size - page->offset >= length;
}

static noinline struct page_frag *turn_page(u32 length)
{
	struct frame_pages *pages = this_cpu_ptr(&frame_pages);
	struct page_frag *page = &pages->ring[pages->now];

	if (page->page && page_ref_count(page->page) > 1) {
		pages->now = (pages->now + 1) % ARRAY_SIZE(pages->ring);
		page = &pages->ring[pages->now];
	}
	if (!skb_page_frag_refill(length, page, GFP_ATOMIC | __GFP_NOWARN))
		return NULL;
	if (has_room(page, length))
		return page;
	/* When memory is short a refill gives one page. If that is too small, do not keep it. */
	put_page(page->page);
	page->page = NULL;
	return NULL;
}

struct page_frag *hnsx_frame_pages_room(u32 length, u32 at, u32 alignment)
{
	struct page_frag *page = hnsx_frame_pages_current();
	u32 most = length + alignment - 1;

	lockdep_assert_in_softirq();
	if (!has_room(page, most))
		page = turn_page(most);
	if (page)
		page->offset = ALIGN(page->offset + at, alignment) - at;
	return page;
}

void hnsx_frame_pages_exit(void)
{
	unsigned int cpu, i;

	for_each_possible_cpu(cpu) {
		const struct frame_pages *pages = per_cpu_ptr(&frame_pages, cpu);

		for (i = 0; i < ARRAY_SIZE(pages->ring); i++) {
			if (pages->ring[i].page)
				put_page(pages->ring[i].page);
		}
	}
}
