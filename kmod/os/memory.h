/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The kernel heap. */
#ifndef HNSX_OS_MEMORY_H
#define HNSX_OS_MEMORY_H

#include "os/types.h"

HNSX_C_BEGIN

#ifndef __cplusplus
/*
 * For all memory that a user can make us hold. It is charged to the caller's cgroup, and at that
 * cgroup's limit the call fails, instead of killing a process while it holds a device's locks.
 */
#define HNSX_GFP (GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)
#endif

/*
 * Both give zeroed memory or NULL. The first may sleep, and uses HNSX_GFP. The second works in any
 * context and charges nobody, so its caller must bound what it holds.
 */
void *hnsx_alloc(size_t size);
void *hnsx_alloc_atomic(size_t size);

/* Takes NULL. Any context, except that large blocks from hnsx_alloc need one that may sleep. */
void hnsx_free(void *memory);

/*
 * Between these, allocations start no I/O to free memory. For the holder of a lock that storage
 * over RDMA needs in order to make progress. The second takes what the first gave.
 */
u32 hnsx_forbid_reclaim_io(void);
void hnsx_restore_reclaim_io(u32 before);

HNSX_C_END

#endif /* HNSX_OS_MEMORY_H */
