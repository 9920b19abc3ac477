// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Memory windows. */
#include "verbs/verbs.h"

static int hnsx_alloc_mw(struct ib_mw *ibmw, struct ib_udata *udata)
{
	struct hnsx_ib_mw *mw = to_hmw(ibmw);
	int err;

	err = hnsx_read_request(udata, NULL, 0);
	if (err)
		return err;
	err = hnsx_window_create(to_hpd(ibmw->pd)->driver, ibmw->type == IB_MW_TYPE_2, &mw->driver);
	if (err)
		return err;

	ibmw->rkey = hnsx_window_key(mw->driver);
	return 0;
}

static int hnsx_dealloc_mw(struct ib_mw *ibmw)
{
	hnsx_window_destroy(to_hmw(ibmw)->driver);
	return 0;
}

const struct ib_device_ops hnsx_window_ops = {
	.alloc_mw = hnsx_alloc_mw,
	.dealloc_mw = hnsx_dealloc_mw,

	INIT_RDMA_OBJ_SIZE(ib_mw, hnsx_ib_mw, ibmw),
};
