// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/export.h>
#include <rdma/ib_umem.h>
#include <rdma/ib_verbs.h>

#include "os/compat.h"
#include "os/umem.h"

u32 hnsx_system_page_size(void)
{
	return PAGE_SIZE;
}
EXPORT_SYMBOL_GPL(hnsx_system_page_size);

static DEFINE_SPINLOCK(refusal_lock); /* guards last_refusal */
static struct hnsx_pin_refusal last_refusal;

/* The core answers EPERM if the limit is 0, and ENOMEM for want of memory too. */
static void note_if_over_limit(int err, u64 address, u64 length)
{
	u64 pages = DIV_ROUND_UP(offset_in_page(address) + length, PAGE_SIZE);

	if ((err != -ENOMEM && err != -EPERM) ||
	    atomic64_read(&current->mm->pinned_vm) + pages <= rlimit(RLIMIT_MEMLOCK) >>
		    PAGE_SHIFT ||
	    ns_capable_noaudit(&init_user_ns, CAP_IPC_LOCK))
		return;
	spin_lock(&refusal_lock);
	last_refusal.time = ktime_get_ns();
	last_refusal.uid = current_uid();
	get_task_comm(last_refusal.command, current);
	spin_unlock(&refusal_lock);
}

void hnsx_last_pin_refusal(struct hnsx_pin_refusal *refusal)
{
	spin_lock(&refusal_lock);
	*refusal = last_refusal;
	spin_unlock(&refusal_lock);
}

int hnsx_umem_get(struct ib_device *device, u64 address, u64 length, bool writable,
		  struct ib_umem **umem)
{
	*umem = ib_umem_get_va(device, address, length, writable ? IB_ACCESS_LOCAL_WRITE : 0);
	if (IS_ERR(*umem))
		note_if_over_limit(PTR_ERR(*umem), address, length);
	return PTR_ERR_OR_ZERO(*umem);
}
EXPORT_SYMBOL_GPL(hnsx_umem_get);

void hnsx_umem_release(struct ib_umem *umem)
{
	ib_umem_release(umem);
}
EXPORT_SYMBOL_GPL(hnsx_umem_release);

u64 hnsx_umem_best_page_size(struct ib_umem *umem, u64 sizes, u64 iova)
{
	return ib_umem_find_best_pgsz(umem, sizes, iova);
}
EXPORT_SYMBOL_GPL(hnsx_umem_best_page_size);

void hnsx_umem_visit_pages(struct ib_umem *umem, u64 page_size, hnsx_page_visitor *visit, void *arg)
{
	struct ib_block_iter block;

	rdma_umem_for_each_dma_block(umem, &block, page_size)
		visit(arg, rdma_block_iter_dma_address(&block));
}
EXPORT_SYMBOL_GPL(hnsx_umem_visit_pages);

void *hnsx_umem_first_page(struct ib_umem *umem, u64 *dma)
{
	struct scatterlist *first = umem->sgt_append.sgt.sgl;

	*dma = sg_dma_address(first);
	return sg_virt(first);
}
EXPORT_SYMBOL_GPL(hnsx_umem_first_page);
