/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Each CPU's pages for the frames that it builds. Callers have bottom halves off. */
#ifndef HNSX_ENGINE_NET_FRAME_PAGES_H
#define HNSX_ENGINE_NET_FRAME_PAGES_H

#include <linux/mm_types.h>
#include <linux/sizes.h>

/*
 * Copies are fastest between addresses that are aligned alike, and x86's memmove() asks that of the
 * low eight bits. An aligned payload needs a fragment of its own, and a frame has few. So only the
 * longest are aligned.
 */
static inline u32 hnsx_payload_alignment(u32 bytes)
{
	return bytes == SZ_4K ? 256 : 1;
}

/*
 * The page that has @length bytes free from its offset on, of which the one at @at is aligned. NULL
 * if memory is short. Whoever keeps the bytes takes a reference, and moves the offset past them.
 */
struct page_frag *hnsx_frame_pages_room(u32 length, u32 at, u32 alignment);
/* The page that was given last. */
struct page_frag *hnsx_frame_pages_current(void);

void hnsx_frame_pages_exit(void);

#endif /* HNSX_ENGINE_NET_FRAME_PAGES_H */
