// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* XRC domains. The core shares them between processes. */
#include "verbs/verbs.h"

static int hnsx_alloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata)
{
	struct hnsx_ib_xrcd *xrcd = to_hxrcd(ibxrcd);
	int err;

	err = hnsx_read_request(udata, NULL, 0);
	if (err)
		return err;
	err = hnsx_xrcd_create(to_hdev(ibxrcd->device)->driver, &xrcd->driver);
	if (err)
		return err;
	err = hnsx_charge_user(udata, sizeof(*xrcd), &xrcd->charge);
	if (err)
		hnsx_xrcd_destroy(xrcd->driver);
	return err;
}

static int hnsx_dealloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata)
{
	hnsx_xrcd_destroy(to_hxrcd(ibxrcd)->driver);
	hnsx_free(to_hxrcd(ibxrcd)->charge);
	return 0;
}

const struct ib_device_ops hnsx_xrcd_ops = {
	.alloc_xrcd = hnsx_alloc_xrcd,
	.dealloc_xrcd = hnsx_dealloc_xrcd,

	INIT_RDMA_OBJ_SIZE(ib_xrcd, hnsx_ib_xrcd, ibxrcd),
};
