// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The uverbs methods for a process that imports a context; hnsx-abi.h describes them. */
#include <rdma/uverbs_std_types.h>

#include "verbs/verbs.h"

#define UVERBS_MODULE_NAME hnsx
#include <rdma/uverbs_named_ioctl.h>

static int UVERBS_HANDLER(HNSX_IB_METHOD_IMPORT_OPEN)(struct uverbs_attr_bundle *attrs)
{
	struct ib_ucontext *context = ib_uverbs_get_ucontext(attrs);

	if (IS_ERR(context))
		return PTR_ERR(context);
	return hnsx_add_user(to_hucontext(context), &attrs->driver_udata);
}

static int UVERBS_HANDLER(HNSX_IB_METHOD_IMPORT_CLOSE)(struct uverbs_attr_bundle *attrs)
{
	struct ib_ucontext *context = ib_uverbs_get_ucontext(attrs);
	u32 importer;
	int err;

	if (IS_ERR(context))
		return PTR_ERR(context);
	err = uverbs_copy_from(&importer, attrs, HNSX_IB_ATTR_IMPORT_CLOSE_IMPORTER);
	if (err)
		return err;
	return importer ? hnsx_remove_user(to_hucontext(context), importer) : -EINVAL;
}

static int UVERBS_HANDLER(HNSX_IB_METHOD_IMPORT_PD)(struct uverbs_attr_bundle *attrs)
{
	struct ib_pd *ibpd = uverbs_attr_get_obj(attrs, HNSX_IB_ATTR_IMPORT_PD_HANDLE);
	u32 pdn = hnsx_pd_number(to_hpd(ibpd)->driver);

	return uverbs_copy_to(attrs, HNSX_IB_ATTR_IMPORT_PD_OUT_PDN, &pdn, sizeof(pdn));
}

DECLARE_UVERBS_NAMED_METHOD(HNSX_IB_METHOD_IMPORT_OPEN, UVERBS_ATTR_UHW());

DECLARE_UVERBS_NAMED_METHOD(HNSX_IB_METHOD_IMPORT_CLOSE,
			    UVERBS_ATTR_PTR_IN(HNSX_IB_ATTR_IMPORT_CLOSE_IMPORTER,
					       UVERBS_ATTR_TYPE(u32), UA_MANDATORY));

DECLARE_UVERBS_NAMED_METHOD(HNSX_IB_METHOD_IMPORT_PD,
			    UVERBS_ATTR_IDR(HNSX_IB_ATTR_IMPORT_PD_HANDLE, UVERBS_OBJECT_PD,
					    UVERBS_ACCESS_READ, UA_MANDATORY),
			    UVERBS_ATTR_PTR_OUT(HNSX_IB_ATTR_IMPORT_PD_OUT_PDN,
						UVERBS_ATTR_TYPE(u32), UA_MANDATORY));

DECLARE_UVERBS_GLOBAL_METHODS(HNSX_IB_OBJECT_IMPORT, &UVERBS_METHOD(HNSX_IB_METHOD_IMPORT_OPEN),
			      &UVERBS_METHOD(HNSX_IB_METHOD_IMPORT_CLOSE),
			      &UVERBS_METHOD(HNSX_IB_METHOD_IMPORT_PD));

const struct uapi_definition hnsx_import_definitions[] = {
	UAPI_DEF_CHAIN_OBJ_TREE_NAMED(HNSX_IB_OBJECT_IMPORT),
	{},
};
