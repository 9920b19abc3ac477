// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* User contexts and protection domains, and the copying of what providers send and get. */
#include <linux/mm.h>

#include "verbs/verbs.h"

struct hnsx_user *hnsx_user_of(struct ib_udata *udata)
{
	struct hnsx_ib_ucontext *context = rdma_udata_to_drv_context(udata, struct hnsx_ib_ucontext,
								     ibucontext);

	return context ? context->driver : NULL;
}

/*
 * A request may be longer than ours if the rest is zero. This and hnsx_write_response() do
 * nothing for a kernel caller.
 */
int hnsx_read_request(struct ib_udata *udata, void *request, size_t size, size_t response_size)
{
	if (!udata)
		return 0;
	if (udata->inlen < size || udata->outlen < response_size)
		return -EINVAL;
	if (udata->inlen > size && !ib_is_udata_cleared(udata, size, udata->inlen - size))
		return -EOPNOTSUPP;
	return ib_copy_from_udata(request, udata, size);
}

int hnsx_write_response(struct ib_udata *udata, void *response, size_t size)
{
	return udata ? ib_copy_to_udata(udata, response, size) : 0;
}

static int hnsx_alloc_ucontext(struct ib_ucontext *ibucontext, struct ib_udata *udata)
{
	struct hnsx_ib_ucontext *context = to_hucontext(ibucontext);
	struct hnsx_ib_alloc_ucontext_resp response = {};
	struct hnsx_ib_alloc_ucontext request;
	int err;

	err = hnsx_read_request(udata, &request, sizeof(request), sizeof(response));
	if (err)
		return err;
	err = hnsx_user_open(to_hdev(ibucontext->device)->driver, &request, &response,
			     &context->driver);
	if (err)
		return err;
	err = hnsx_write_response(udata, &response, sizeof(response));
	if (err)
		hnsx_user_close(context->driver);
	return err;
}

static void hnsx_dealloc_ucontext(struct ib_ucontext *ibucontext)
{
	hnsx_user_close(to_hucontext(ibucontext)->driver);
}

/*
 * That this exists lets the core remove the device without waiting for its users. The core then
 * does all the work: it takes back the doorbell page and destroys the user's objects.
 */
static void hnsx_disassociate_ucontext(struct ib_ucontext *ibucontext)
{
}

static int hnsx_mmap(struct ib_ucontext *ibucontext, struct vm_area_struct *vma)
{
	u64 page = hnsx_user_doorbell_page(to_hucontext(ibucontext)->driver);
	pgprot_t prot = vma->vm_page_prot;

	if (!page || vma->vm_pgoff)
		return -EINVAL;
	/* Registers that software keeps in RAM must be cached here as they are in the kernel. */
	if (!page_is_ram(PHYS_PFN(page)))
		prot = pgprot_device(prot);
	return rdma_user_mmap_io(ibucontext, vma, PHYS_PFN(page), PAGE_SIZE, prot, NULL);
}

static int hnsx_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct hnsx_ib_alloc_pd_resp response = {};
	struct hnsx_ib_pd *pd = to_hpd(ibpd);
	int err;

	err = hnsx_read_request(udata, NULL, 0, sizeof(response));
	if (err)
		return err;
	err = hnsx_pd_create(to_hdev(ibpd->device)->driver, &pd->driver);
	if (err)
		return err;
	response.pdn = hnsx_pd_number(pd->driver);
	err = hnsx_write_response(udata, &response, sizeof(response));
	if (err)
		hnsx_pd_destroy(pd->driver);
	return err;
}

static int hnsx_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	hnsx_pd_destroy(to_hpd(ibpd)->driver);
	return 0;
}

const struct ib_device_ops hnsx_ucontext_ops = {
	.alloc_pd = hnsx_alloc_pd,
	.alloc_ucontext = hnsx_alloc_ucontext,
	.dealloc_pd = hnsx_dealloc_pd,
	.dealloc_ucontext = hnsx_dealloc_ucontext,
	.disassociate_ucontext = hnsx_disassociate_ucontext,
	.mmap = hnsx_mmap,

	INIT_RDMA_OBJ_SIZE(ib_pd, hnsx_ib_pd, ibpd),
	INIT_RDMA_OBJ_SIZE(ib_ucontext, hnsx_ib_ucontext, ibucontext),
};
