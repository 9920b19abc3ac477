// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Protection domains. */
#include "verbs/verbs.h"

static int hnsx_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct hnsx_ib_alloc_pd_resp response = {};
	struct hnsx_ib_pd *pd = to_hpd(ibpd);
	int err;

	err = hnsx_read_request(udata, NULL, 0);
	if (err)
		return err;
	err = hnsx_pd_create(to_hdev(ibpd->device)->driver, &pd->driver);
	if (err)
		return err;
	response.pdn = hnsx_pd_number(pd->driver);
	err = hnsx_write_response(udata, &response, sizeof(response)) ?:
		      hnsx_charge_user(udata, sizeof(*pd), &pd->charge);
	if (err)
		hnsx_pd_destroy(pd->driver);
	return err;
}

static int hnsx_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	hnsx_pd_destroy(to_hpd(ibpd)->driver);
	hnsx_free(to_hpd(ibpd)->charge);
	return 0;
}

const struct ib_device_ops hnsx_pd_ops = {
	.alloc_pd = hnsx_alloc_pd,
	.dealloc_pd = hnsx_dealloc_pd,

	INIT_RDMA_OBJ_SIZE(ib_pd, hnsx_ib_pd, ibpd),
};
