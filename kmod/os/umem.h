/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* User memory, pinned and mapped for a device. It counts against RLIMIT_MEMLOCK. */
#ifndef HNSX_OS_UMEM_H
#define HNSX_OS_UMEM_H

#include "os/types.h"

#ifndef __cplusplus
#include <linux/sched.h>
#endif

HNSX_C_BEGIN

struct ib_device;
struct ib_umem;

typedef void hnsx_page_visitor(void *arg, u64 dma);

u32 hnsx_system_page_size(void);

int hnsx_umem_get(struct ib_device *device, u64 address, u64 length, bool writable,
		  struct ib_umem **umem);
void hnsx_umem_release(struct ib_umem *umem);

/* The largest of the page @sizes that can map it at @iova, or 0. Later walks follow @iova. */
u64 hnsx_umem_best_page_size(struct ib_umem *umem, u64 sizes, u64 iova);
void hnsx_umem_visit_pages(struct ib_umem *umem, u64 page_size, hnsx_page_visitor *visit,
			   void *arg);

/* The addresses of its first system page. */
void *hnsx_umem_first_page(struct ib_umem *umem, u64 *dma);

#ifndef __cplusplus
/* The last time that the memlock limit refused hnsx_umem_get(), for any device. */
struct hnsx_pin_refusal {
	u64 time; /* by ktime_get_ns(); 0 if that has not happened */
	kuid_t uid;
	char command[TASK_COMM_LEN];
};

void hnsx_last_pin_refusal(struct hnsx_pin_refusal *refusal);
#endif

HNSX_C_END

#endif /* HNSX_OS_UMEM_H */
