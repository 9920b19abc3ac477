/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Keeps a device's page table in step with a process's, without pinning a page. */
#ifndef HNSX_OS_MIRROR_H
#define HNSX_OS_MIRROR_H

#include "os/types.h"

HNSX_C_BEGIN

/* An entry is 0, or a page's kernel address with these. */
#define HNSX_PAGE_PRESENT 1
#define HNSX_PAGE_WRITABLE 2

struct hnsx_mirror;

enum hnsx_fault_kind {
	HNSX_FAULT_READ,
	HNSX_FAULT_WRITE,
	HNSX_FAULT_NONE, /* only the pages that the process has already */
};

/* Some pages that follow each other. */
struct hnsx_mirror_run {
	u64 address;
	u32 pages;
	enum hnsx_fault_kind kind;
	void *spare; /* the owner's, from grow() to map() */
	bool is_huge; /* afterwards: the first lies in a huge page */
};

/* The first two run under the mirror's lock, which memory reclaim takes: they must not allocate. */
struct hnsx_mirror_ops {
	/* Once it returns, the device must be done with those pages. */
	void (*unmap)(void *owner, u64 start, u64 end, bool may_sleep);
	/* False if it needs memory: it is called again after grow(). */
	bool (*map)(void *owner, struct hnsx_mirror_run *run, const u64 *entries);
	bool (*grow)(void *owner, struct hnsx_mirror_run *run);
};

/* The end of the calling process's addresses. */
u64 hnsx_address_space_end(void);

/* For whole pages of the calling process. Closing unmaps all of them. */
int hnsx_mirror_open(u64 start, u64 end, const struct hnsx_mirror_ops *ops, void *owner,
		     struct hnsx_mirror **mirror);
void hnsx_mirror_close(struct hnsx_mirror *mirror);

/*
 * From any task; the memory is charged to the mirror's process. -EFAULT if a page cannot be had,
 * and -EAGAIN if the process keeps changing them.
 */
int hnsx_mirror_fault(struct hnsx_mirror *mirror, struct hnsx_mirror_run *run);

/* For unmap(), with each entry that was writable: its page must be written back or swapped out. */
void hnsx_mirror_mark_dirty(u64 entry);

HNSX_C_END

#endif /* HNSX_OS_MIRROR_H */
