// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Completion queues. */
#include "os/compat.h"
#include "verbs/verbs.h"

#define HNSX_POLL_BATCH 16

/* The driver reports these by the numbers in queue/completion.hpp. */
static_assert(IB_WC_SUCCESS == 0 && IB_WC_LOC_LEN_ERR == 1 && IB_WC_LOC_QP_OP_ERR == 2 &&
	      IB_WC_LOC_PROT_ERR == 4 && IB_WC_WR_FLUSH_ERR == 5 && IB_WC_MW_BIND_ERR == 6 &&
	      IB_WC_BAD_RESP_ERR == 7 && IB_WC_LOC_ACCESS_ERR == 8 && IB_WC_REM_INV_REQ_ERR == 9 &&
	      IB_WC_REM_ACCESS_ERR == 10 && IB_WC_REM_OP_ERR == 11 && IB_WC_RETRY_EXC_ERR == 12 &&
	      IB_WC_RNR_RETRY_EXC_ERR == 13 && IB_WC_REM_ABORT_ERR == 16 &&
	      IB_WC_GENERAL_ERR == 21);
static_assert(IB_WC_SEND == 0 && IB_WC_RDMA_WRITE == 1 && IB_WC_RDMA_READ == 2 &&
	      IB_WC_COMP_SWAP == 3 && IB_WC_FETCH_ADD == 4 && IB_WC_LOCAL_INV == 6 &&
	      IB_WC_RECV == 128 && IB_WC_RECV_RDMA_WITH_IMM == 129);

static int hnsx_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	hnsx_cq_destroy(to_hcq(ibcq)->driver);
	hnsx_put_user(to_hcq(ibcq)->user);
	return 0;
}

static int hnsx_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
			  struct hnsx_create_cq_args *args)
{
	struct hnsx_cq_init init = {
		.entries = attr->cqe,
		.vector = attr->comp_vector,
		.timestamps = attr->flags & IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION,
		.ignore_overrun = attr->flags & IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN,
		.owner = ibcq,
	};
	struct ib_udata *udata = hnsx_create_cq_udata(args);
	struct hnsx_ib_create_cq_resp response = {};
	struct hnsx_ib_cq *cq = to_hcq(ibcq);
	struct hnsx_ib_create_cq request = {};
	int err;

	if (attr->flags &
	    ~(IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION | IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN))
		return -EOPNOTSUPP;
	err = hnsx_read_request(udata, &request, sizeof(request)) ?:
		      hnsx_get_user(hnsx_context_of(udata), request.importer, &cq->user);
	if (err)
		return err;
	err = hnsx_cq_create(to_hdev(ibcq->device)->driver, &init, hnsx_driver_of(cq->user),
			     &request, &response, &cq->driver);
	if (err) {
		hnsx_put_user(cq->user);
		return err;
	}
	cq->cqn = hnsx_cq_number(cq->driver);
	ibcq->cqe = init.entries;

	err = hnsx_write_response(udata, &response, sizeof(response));
	if (err)
		hnsx_destroy_cq(ibcq, udata);
	return err;
}

static int hnsx_resize_cq(struct ib_cq *ibcq, hnsx_cq_depth depth, struct ib_udata *udata)
{
	struct hnsx_ib_resize_cq request;
	int err;

	if (!udata)
		return -EOPNOTSUPP;
	err = hnsx_read_request(udata, &request, sizeof(request));
	if (err)
		return err;
	err = hnsx_cq_resize(to_hcq(ibcq)->driver, depth, &request);
	if (!err)
		ibcq->cqe = depth;
	return err;
}

static int hnsx_modify_cq(struct ib_cq *ibcq, u16 count, u16 microseconds)
{
	return hnsx_cq_moderate(to_hcq(ibcq)->driver, count, microseconds);
}

static int hnsx_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags flags)
{
	bool solicited_only = (flags & IB_CQ_SOLICITED_MASK) == IB_CQ_SOLICITED;
	bool missed = hnsx_cq_arm(to_hcq(ibcq)->driver, solicited_only);

	return missed && (flags & IB_CQ_REPORT_MISSED_EVENTS);
}

static enum rdma_network_type to_network_type(enum hnsx_network network)
{
	switch (network) {
	case HNSX_NETWORK_IPV4:
		return RDMA_NETWORK_IPV4;
	case HNSX_NETWORK_IPV6:
		return RDMA_NETWORK_IPV6;
	default:
		return RDMA_NETWORK_ROCE_V1;
	}
}

/* The core finds a MAD's GID by the VLAN that it derives now, which a bridge's ports can change. */
static u16 vlan_of(struct hnsx_ib_device *hdev, const struct hnsx_wc *wc)
{
	if (hdev->info.host_network && wc->flags & HNSX_WC_GID)
		return hnsx_vlan_of_gid(hdev, wc->gid_index);
	return wc->flags & HNSX_WC_VLAN ? wc->vlan : HNSX_NO_VLAN;
}

static void to_ib_wc(struct hnsx_ib_device *hdev, const struct hnsx_wc *from, struct ib_wc *wc)
{
	*wc = (struct ib_wc){
		.wr_id = from->wr_id,
		.status = from->status,
		.opcode = from->flags & HNSX_WC_REGISTRATION ? IB_WC_REG_MR : from->opcode,
		.vendor_err = from->vendor_error,
		.byte_len = from->byte_len,
		.qp = from->qp_owner,
		.ex.invalidate_rkey = from->immediate_or_key,
		.src_qp = from->source_qpn,
		.sl = from->service_level,
		.port_num = HNSX_PORT,
		.vlan_id = vlan_of(hdev, from),
	};
	if (from->flags & HNSX_WC_IMMEDIATE)
		wc->wc_flags |= IB_WC_WITH_IMM;
	if (from->flags & HNSX_WC_INVALIDATED)
		wc->wc_flags |= IB_WC_WITH_INVALIDATE;
	if (from->flags & HNSX_WC_GRH) {
		wc->wc_flags |= IB_WC_GRH | IB_WC_WITH_NETWORK_HDR_TYPE;
		wc->network_hdr_type = to_network_type(from->network);
	}
	if (wc->vlan_id != HNSX_NO_VLAN)
		wc->wc_flags |= IB_WC_WITH_VLAN;
}

static int hnsx_poll_cq(struct ib_cq *ibcq, int capacity, struct ib_wc *wcs)
{
	struct hnsx_wc batch[HNSX_POLL_BATCH];
	int total = 0;

	if (ibcq->uobject)
		return -EINVAL;

	while (total < capacity) {
		u32 wanted = min(capacity - total, HNSX_POLL_BATCH);
		u32 count = hnsx_cq_poll(to_hcq(ibcq)->driver, batch, wanted);
		u32 i;

		for (i = 0; i < count; i++)
			to_ib_wc(to_hdev(ibcq->device), &batch[i], &wcs[total++]);
		if (count < wanted)
			break;
	}
	return total;
}

const struct ib_device_ops hnsx_cq_ops = {
	.create_cq = hnsx_create_cq,
	.destroy_cq = hnsx_destroy_cq,
	.modify_cq = hnsx_modify_cq,
	.poll_cq = hnsx_poll_cq,
	.req_notify_cq = hnsx_req_notify_cq,

	INIT_RDMA_OBJ_SIZE(ib_cq, hnsx_ib_cq, ibcq),
};

const struct ib_device_ops hnsx_resize_ops = {
	.resize_user_cq = hnsx_resize_cq,
};
