// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* User contexts. */
#include <linux/mm.h>

#include "verbs/verbs.h"

static int hnsx_alloc_ucontext(struct ib_ucontext *ibucontext, struct ib_udata *udata)
{
	struct hnsx_ib_ucontext *context = to_hucontext(ibucontext);

	INIT_LIST_HEAD(&context->node);
	xa_init_flags(&context->users, XA_FLAGS_ALLOC | XA_FLAGS_ACCOUNT);
	return hnsx_add_user(context, udata);
}

/* The core answers for itself, but only if there is this. */
static int hnsx_query_ucontext(struct ib_ucontext *ibucontext, struct uverbs_attr_bundle *attrs)
{
	return 0;
}

static void hnsx_dealloc_ucontext(struct ib_ucontext *ibucontext)
{
	struct hnsx_ib_ucontext *context = to_hucontext(ibucontext);
	struct hnsx_ib_device *hdev = to_hdev(ibucontext->device);

	mutex_lock(&hdev->doorbells_lock);
	list_del(&context->node);
	mutex_unlock(&hdev->doorbells_lock);
	hnsx_remove_users(context);
}

/*
 * Empty, but having it lets the core remove the device without waiting for users. The core
 * does all the work: it takes back the doorbell page and destroys the user's objects.
 */
static void hnsx_disassociate_ucontext(struct ib_ucontext *ibucontext)
{
}

static int hnsx_mmap(struct ib_ucontext *ibucontext, struct vm_area_struct *vma)
{
	struct hnsx_ib_ucontext *context = to_hucontext(ibucontext);
	struct hnsx_ib_device *hdev = to_hdev(ibucontext->device);
	struct hnsx_ib_user *opener = xa_load(&context->users, 0);
	u64 page = hnsx_user_doorbell_page(opener->driver);
	pgprot_t prot = vma->vm_page_prot;
	int err = -EIO;

	if (!page || vma->vm_pgoff)
		return -EINVAL;
	/* Registers that software keeps in RAM must be cached here as they are in the kernel. */
	if (!page_is_ram(PHYS_PFN(page)))
		prot = pgprot_device(prot);

	mutex_lock(&hdev->doorbells_lock);
	if (hdev->bus->ops->state(hdev->bus) == HNSX_BUS_RUNNING) {
		context->mapping = vma->vm_file->f_mapping;
		list_move(&context->node, &hdev->doorbell_users);
		err = rdma_user_mmap_io(ibucontext, vma, PHYS_PFN(page), PAGE_SIZE, prot, NULL);
	}
	mutex_unlock(&hdev->doorbells_lock);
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
		unmap_mapping_range(context->mapping, 0, PAGE_SIZE, true);
	mutex_unlock(&hdev->doorbells_lock);
}

const struct ib_device_ops hnsx_ucontext_ops = {
	.alloc_ucontext = hnsx_alloc_ucontext,
	.dealloc_ucontext = hnsx_dealloc_ucontext,
	.disassociate_ucontext = hnsx_disassociate_ucontext,
	.mmap = hnsx_mmap,
	.query_ucontext = hnsx_query_ucontext,

	INIT_RDMA_OBJ_SIZE(ib_ucontext, hnsx_ib_ucontext, ibucontext),
};
