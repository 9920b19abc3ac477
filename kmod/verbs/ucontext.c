// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* User contexts. */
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

const struct ib_device_ops hnsx_ucontext_ops = {
	.alloc_ucontext = hnsx_alloc_ucontext,
	.dealloc_ucontext = hnsx_dealloc_ucontext,
	.disassociate_ucontext = hnsx_disassociate_ucontext,
	.query_ucontext = hnsx_query_ucontext,

	INIT_RDMA_OBJ_SIZE(ib_ucontext, hnsx_ib_ucontext, ibucontext),
};
