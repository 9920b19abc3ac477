// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The registers that users map: the doorbell page at offset 0, and QPs' pages for direct WQEs. */
#include <linux/mm.h>

#include "verbs/verbs.h"

/* It keeps the QP's number taken, or a mapping that outlived its QP could post to the next one. */
struct hnsx_dwqe_entry {
	struct rdma_user_mmap_entry entry;
	struct hnsx_device *device;
	u64 page;
	u32 qpn;
};

#define to_dwqe(ptr) container_of(ptr, struct hnsx_dwqe_entry, entry)

int hnsx_offer_dwqe_page(struct hnsx_ib_qp *qp, struct ib_udata *udata,
			 struct hnsx_ib_create_qp_resp *response)
{
	u64 page = qp->user ? hnsx_qp_dwqe_page(qp->driver) : 0;
	struct hnsx_dwqe_entry *dwqe;
	int err;

	if (!page)
		return 0;
	dwqe = kzalloc(sizeof(*dwqe), HNSX_GFP);
	if (!dwqe)
		return -ENOMEM;
	dwqe->device = to_hdev(qp->ibqp.device)->driver;
	dwqe->page = page;
	dwqe->qpn = qp->ibqp.qp_num;
	err = rdma_user_mmap_entry_insert_range(&hnsx_context_of(udata)->ibucontext, &dwqe->entry,
						PAGE_SIZE, 1, U32_MAX);
	if (err) {
		kfree(dwqe);
		return err;
	}
	hnsx_qp_keep_number(qp->driver);
	qp->dwqe = &dwqe->entry;
	response->cap_flags |= HNSX_QP_CAP_DIRECT_WQE;
	response->dwqe_mmap_key = rdma_user_mmap_get_offset(&dwqe->entry);
	return 0;
}

/* The QP has gone, and so has every mapping. */
static void hnsx_mmap_free(struct rdma_user_mmap_entry *entry)
{
	struct hnsx_dwqe_entry *dwqe = to_dwqe(entry);

	hnsx_device_release_qpn(dwqe->device, dwqe->qpn);
	kfree(dwqe);
}

static int map_page(struct hnsx_ib_ucontext *context, struct vm_area_struct *vma, u64 page,
		    struct rdma_user_mmap_entry *entry)
{
	struct hnsx_ib_device *hdev = to_hdev(context->ibucontext.device);
	pgprot_t prot = vma->vm_page_prot;
	int err = -EIO;

	/* Registers that software keeps in RAM must be cached here as they are in the kernel. */
	if (!page_is_ram(PHYS_PFN(page)))
		prot = pgprot_device(prot);

	mutex_lock(&hdev->doorbells_lock);
	if (hdev->bus->ops->state(hdev->bus) == HNSX_BUS_RUNNING) {
		context->mapping = vma->vm_file->f_mapping;
		list_move(&context->node, &hdev->doorbell_users);
		err = rdma_user_mmap_io(&context->ibucontext, vma, PHYS_PFN(page), PAGE_SIZE, prot,
					entry);
	}
	mutex_unlock(&hdev->doorbells_lock);
	return err;
}

static int hnsx_mmap(struct ib_ucontext *ibucontext, struct vm_area_struct *vma)
{
	struct hnsx_ib_ucontext *context = to_hucontext(ibucontext);
	struct hnsx_ib_user *opener = xa_load(&context->users, 0);
	u64 doorbells = hnsx_user_doorbell_page(opener->driver);
	struct rdma_user_mmap_entry *entry;
	int err;

	if (!vma->vm_pgoff)
		return doorbells ? map_page(context, vma, doorbells, NULL) : -EINVAL;
	entry = rdma_user_mmap_entry_get(ibucontext, vma);
	if (!entry)
		return -EINVAL;
	err = map_page(context, vma, to_dwqe(entry)->page, entry);
	rdma_user_mmap_entry_put(entry);
	return err;
}

/*
 * The core answers later accesses with a dummy page. Its own rdma_user_mmap_disassociate() waits
 * for running verbs, and one that destroys an object may be waiting for this very reset.
 */
void hnsx_revoke_doorbells(struct hnsx_ib_device *hdev)
{
	struct hnsx_ib_ucontext *context;

	mutex_lock(&hdev->doorbells_lock);
	list_for_each_entry(context, &hdev->doorbell_users, node)
		unmap_mapping_range(context->mapping, 0, 0, true);
	mutex_unlock(&hdev->doorbells_lock);
}

const struct ib_device_ops hnsx_mmap_ops = {
	.mmap = hnsx_mmap,
	.mmap_free = hnsx_mmap_free,
};
