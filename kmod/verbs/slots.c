// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The uverbs method that wakes a device whose doorbells are in memory. */
#include <rdma/uverbs_std_types.h>

#include "verbs/verbs.h"

#define UVERBS_MODULE_NAME hnsx
#include <rdma/uverbs_named_ioctl.h>

static int UVERBS_HANDLER(HNSX_IB_METHOD_SLOTS_WAKE)(struct uverbs_attr_bundle *attrs)
{
	struct ib_ucontext *context = ib_uverbs_get_ucontext(attrs);
	struct hnsx_ib_user *user;
	u32 importer = 0;
	int err = 0;

	if (IS_ERR(context))
		return PTR_ERR(context);
	if (uverbs_attr_is_valid(attrs, HNSX_IB_ATTR_SLOTS_WAKE_IMPORTER))
		err = uverbs_copy_from(&importer, attrs, HNSX_IB_ATTR_SLOTS_WAKE_IMPORTER);
	err = err ?: hnsx_get_user(to_hucontext(context), importer, &user);
	if (err)
		return err;
	hnsx_user_wake(user->driver);
	hnsx_put_user(user);
	return 0;
}

DECLARE_UVERBS_NAMED_METHOD(HNSX_IB_METHOD_SLOTS_WAKE,
			    UVERBS_ATTR_PTR_IN(HNSX_IB_ATTR_SLOTS_WAKE_IMPORTER,
					       UVERBS_ATTR_TYPE(u32), UA_OPTIONAL));

DECLARE_UVERBS_GLOBAL_METHODS(HNSX_IB_OBJECT_SLOTS, &UVERBS_METHOD(HNSX_IB_METHOD_SLOTS_WAKE));

static bool has_slots(struct ib_device *ibdev)
{
	return to_hdev(ibdev)->info.doorbell_slots;
}

const struct uapi_definition hnsx_slot_definitions[] = {
	UAPI_DEF_CHAIN_OBJ_TREE_NAMED(HNSX_IB_OBJECT_SLOTS, UAPI_DEF_IS_OBJ_SUPPORTED(has_slots)),
	{},
};
