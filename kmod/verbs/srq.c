// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Shared receive queues. */
#include "verbs/verbs.h"

static int hnsx_destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata)
{
	hnsx_srq_destroy(to_hsrq(ibsrq)->driver);
	hnsx_put_user(to_hsrq(ibsrq)->user);
	return 0;
}

static int hnsx_create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *attr,
			   struct ib_udata *udata)
{
	struct hnsx_srq_init init = {
		.pd = to_hpd(ibsrq->pd)->driver,
		.max_wr = attr->attr.max_wr,
		.max_sge = attr->attr.max_sge,
		.owner = ibsrq,
	};
	struct hnsx_ib_create_srq_resp response = {};
	struct hnsx_ib_srq *srq = to_hsrq(ibsrq);
	struct hnsx_ib_create_srq request = {};
	int err;

	if (attr->srq_type == IB_SRQT_XRC) {
		init.xrcd = to_hxrcd(attr->ext.xrc.xrcd)->driver;
		init.cq = to_hcq(attr->ext.cq)->driver;
	} else if (attr->srq_type != IB_SRQT_BASIC) {
		return -EOPNOTSUPP;
	}
	err = hnsx_read_request(udata, &request, sizeof(request)) ?:
		      hnsx_get_user(hnsx_context_of(udata), request.importer, &srq->user);
	if (err)
		return err;
	err = hnsx_srq_create(&init, hnsx_driver_of(srq->user), &request, &response, &srq->driver);
	if (err) {
		hnsx_put_user(srq->user);
		return err;
	}
	srq->srqn = hnsx_srq_number(srq->driver);
	if (init.xrcd)
		ibsrq->ext.xrc.srq_num = srq->srqn;
	attr->attr.max_wr = init.max_wr;
	attr->attr.max_sge = init.max_sge;

	err = hnsx_write_response(udata, &response, sizeof(response));
	if (err)
		hnsx_destroy_srq(ibsrq, udata);
	return err;
}

static int hnsx_modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr,
			   enum ib_srq_attr_mask mask, struct ib_udata *udata)
{
	struct hnsx_srq *srq = to_hsrq(ibsrq)->driver;
	struct hnsx_ib_resize_srq request;

	if (mask == IB_SRQ_MAX_WR && udata)
		return hnsx_read_request(udata, &request, sizeof(request)) ?:
			       hnsx_srq_resize(srq, attr->max_wr, &request);
	if (mask & ~IB_SRQ_LIMIT)
		return -EOPNOTSUPP;
	return mask ? hnsx_srq_set_limit(srq, attr->srq_limit) : 0;
}

static int hnsx_query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr)
{
	return hnsx_srq_query(to_hsrq(ibsrq)->driver, &attr->max_wr, &attr->max_sge,
			      &attr->srq_limit);
}

const struct ib_device_ops hnsx_srq_ops = {
	.create_srq = hnsx_create_srq,
	.destroy_srq = hnsx_destroy_srq,
	.modify_srq = hnsx_modify_srq,
	.query_srq = hnsx_query_srq,

	INIT_RDMA_OBJ_SIZE(ib_srq, hnsx_ib_srq, ibsrq),
};
