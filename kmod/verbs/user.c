// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The processes that use a context. */
#include <linux/capability.h>
#include <linux/slab.h>

#include "verbs/verbs.h"

static void close_user(struct kref *holders)
{
	struct hnsx_ib_user *user = container_of(holders, struct hnsx_ib_user, holders);

	hnsx_user_close(user->driver);
	kfree(user);
}

void hnsx_put_user(struct hnsx_ib_user *user)
{
	if (user)
		kref_put(&user->holders, close_user);
}

int hnsx_get_user(struct hnsx_ib_ucontext *context, u32 importer, struct hnsx_ib_user **user)
{
	*user = NULL;
	if (!context)
		return 0;
	xa_lock(&context->users);
	*user = xa_load(&context->users, importer);
	if (*user)
		kref_get(&(*user)->holders);
	xa_unlock(&context->users);
	return *user ? 0 : -EINVAL;
}

int hnsx_add_user(struct hnsx_ib_ucontext *context, struct ib_udata *udata)
{
	struct hnsx_ib_alloc_ucontext_resp response = {};
	struct hnsx_ib_alloc_ucontext request;
	struct hnsx_ib_user *user;
	int err;

	err = hnsx_read_request(udata, &request, sizeof(request));
	if (err)
		return err;
	user = kzalloc(sizeof(*user), HNSX_GFP);
	if (!user)
		return -ENOMEM;
	err = hnsx_user_open(to_hdev(context->ibucontext.device)->driver, &request, &response,
			     &user->driver);
	if (err) {
		kfree(user);
		return err;
	}
	kref_init(&user->holders);
	/* Not audited, since a process that lacks the capability is denied nothing here. */
	if (!ns_capable_noaudit(&init_user_ns, CAP_IPC_LOCK))
		response.features |= HNSX_FEATURE_MEMLOCK_BINDS;

	err = xa_alloc(&context->users, &response.importer, user, xa_limit_16b, HNSX_GFP);
	if (err) {
		hnsx_put_user(user);
		return err;
	}
	err = hnsx_write_response(udata, &response, sizeof(response));
	if (err)
		hnsx_remove_user(context, response.importer);
	return err;
}

int hnsx_remove_user(struct hnsx_ib_ucontext *context, u32 importer)
{
	struct hnsx_ib_user *user = xa_erase(&context->users, importer);

	hnsx_put_user(user);
	return user ? 0 : -EINVAL;
}

void hnsx_remove_users(struct hnsx_ib_ucontext *context)
{
	struct hnsx_ib_user *user;
	unsigned long importer;

	xa_for_each(&context->users, importer, user)
		hnsx_put_user(user);
	xa_destroy(&context->users);
}
