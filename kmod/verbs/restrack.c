// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* "rdma resource show ... -r": each object's context, as the device has it now. */
#include <net/netlink.h>
#include <rdma/rdma_netlink.h>

#include "os/compat.h"
#include "verbs/verbs.h"

static int fill_raw(struct sk_buff *msg, struct ib_device *ibdev, enum hnsx_context_kind kind,
		    u32 number)
{
	u8 context[HNSX_MAX_CONTEXT_SIZE];
	u32 size;

	/* The object may be on its way out. -EAGAIN has the core go on to the next one. */
	if (hnsx_device_read_context(to_hdev(ibdev)->driver, kind, number, context, &size))
		return -EAGAIN;
	return nla_put(msg, RDMA_NLDEV_ATTR_RES_RAW, size, context);
}

static int hnsx_fill_res_cq_entry_raw(struct sk_buff *msg, struct ib_cq *ibcq)
{
	return fill_raw(msg, ibcq->device, HNSX_CQC, to_hcq(ibcq)->cqn);
}

static int hnsx_fill_res_mr_entry_raw(struct sk_buff *msg, struct ib_mr *ibmr)
{
	return fill_raw(msg, ibmr->device, HNSX_MPT, ibmr->lkey);
}

static int hnsx_fill_res_qp_entry_raw(struct sk_buff *msg, struct ib_qp *ibqp)
{
	return fill_raw(msg, ibqp->device, HNSX_QPC, ibqp->qp_num);
}

#ifdef HNSX_HAVE_SRQ_RESTRACK
static int hnsx_fill_res_srq_entry_raw(struct sk_buff *msg, struct ib_srq *ibsrq)
{
	return fill_raw(msg, ibsrq->device, HNSX_SRQC, to_hsrq(ibsrq)->srqn);
}
#endif

const struct ib_device_ops hnsx_restrack_ops = {
	.fill_res_cq_entry_raw = hnsx_fill_res_cq_entry_raw,
	.fill_res_mr_entry_raw = hnsx_fill_res_mr_entry_raw,
	.fill_res_qp_entry_raw = hnsx_fill_res_qp_entry_raw,
#ifdef HNSX_HAVE_SRQ_RESTRACK
	.fill_res_srq_entry_raw = hnsx_fill_res_srq_entry_raw,
#endif
};
