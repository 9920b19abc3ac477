// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The uverbs method that tells what has gone wrong lately. */
#include <linux/cred.h>
#include <rdma/uverbs_std_types.h>

#include "os/umem.h"
#include "verbs/verbs.h"

#define UVERBS_MODULE_NAME hnsx
#include <rdma/uverbs_named_ioctl.h>

/* It names a program, so it is for that user and for the administrator. */
static bool describe_pin_refusal(struct hnsx_ib_failure *failure)
{
	struct hnsx_pin_refusal refusal;

	hnsx_last_pin_refusal(&refusal);
	if (!refusal.time || (!uid_eq(refusal.uid, current_uid()) &&
			      !ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN)))
		return false;
	*failure = (struct hnsx_ib_failure){
		.age_ns = ktime_get_ns() - refusal.time,
		.kind = HNSX_FAILURE_TO_PIN,
		.vendor_err = HNSX_VENDOR_ERR_MEMLOCK,
		.count = 1,
		.uid = from_kuid_munged(current_user_ns(), refusal.uid),
	};
	strscpy(failure->command, refusal.command, sizeof(failure->command));
	return true;
}

static int UVERBS_HANDLER(HNSX_IB_METHOD_FAILURES_QUERY)(struct uverbs_attr_bundle *attrs)
{
	const size_t size = HNSX_MAX_FAILURES * sizeof(struct hnsx_ib_failure);
	struct ib_ucontext *context = ib_uverbs_get_ucontext(attrs);
	struct hnsx_ib_failure *failures;
	u32 count;
	int err;

	if (IS_ERR(context))
		return PTR_ERR(context);
	failures = uverbs_zalloc(attrs, size);
	if (IS_ERR(failures))
		return PTR_ERR(failures);
	err = hnsx_device_read_failures(to_hdev(context->device)->driver,
					hnsx_confinement(context->device, &attrs->driver_udata),
					failures, &count);
	if (err)
		return err;
	count += describe_pin_refusal(&failures[count]);
	return uverbs_copy_to(attrs, HNSX_IB_ATTR_FAILURES_QUERY_OUT_LIST, failures, size) ?:
		       uverbs_copy_to(attrs, HNSX_IB_ATTR_FAILURES_QUERY_OUT_COUNT, &count,
				      sizeof(count));
}

DECLARE_UVERBS_NAMED_METHOD(
	HNSX_IB_METHOD_FAILURES_QUERY,
	UVERBS_ATTR_PTR_OUT(HNSX_IB_ATTR_FAILURES_QUERY_OUT_LIST,
			    UVERBS_ATTR_TYPE(struct hnsx_ib_failure[HNSX_MAX_FAILURES]),
			    UA_MANDATORY),
	UVERBS_ATTR_PTR_OUT(HNSX_IB_ATTR_FAILURES_QUERY_OUT_COUNT, UVERBS_ATTR_TYPE(u32),
			    UA_MANDATORY));

DECLARE_UVERBS_GLOBAL_METHODS(HNSX_IB_OBJECT_FAILURES,
			      &UVERBS_METHOD(HNSX_IB_METHOD_FAILURES_QUERY));

const struct uapi_definition hnsx_failure_definitions[] = {
	UAPI_DEF_CHAIN_OBJ_TREE_NAMED(HNSX_IB_OBJECT_FAILURES),
	{},
};
