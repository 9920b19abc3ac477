// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Queue pairs. */
#include "verbs/verbs.h"

HNSX_SAME(QP_STATE);
HNSX_SAME(QP_EN_SQD_ASYNC_NOTIFY);
HNSX_SAME(QP_ACCESS_FLAGS);
HNSX_SAME(QP_QKEY);
HNSX_SAME(QP_AV);
HNSX_SAME(QP_PATH_MTU);
HNSX_SAME(QP_TIMEOUT);
HNSX_SAME(QP_RETRY_CNT);
HNSX_SAME(QP_RNR_RETRY);
HNSX_SAME(QP_RQ_PSN);
HNSX_SAME(QP_MAX_QP_RD_ATOMIC);
HNSX_SAME(QP_MIN_RNR_TIMER);
HNSX_SAME(QP_SQ_PSN);
HNSX_SAME(QP_MAX_DEST_RD_ATOMIC);
HNSX_SAME(QP_DEST_QPN);

/* The driver relies on these having the same values as the device's. */
static_assert(IB_QPS_RESET == 0 && IB_QPS_INIT == 1 && IB_QPS_RTR == 2 && IB_QPS_RTS == 3 &&
	      IB_QPS_SQD == 4 && IB_QPS_SQE == 5 && IB_QPS_ERR == 6);
static_assert(IB_MTU_256 == 1 && IB_MTU_4096 == 5);

/* What struct hnsx_qp_attr has no room for. */
#define HNSX_QP_UNSUPPORTED (~IB_QP_ATTR_STANDARD_BITS | IB_QP_ALT_PATH | IB_QP_PATH_MIG_STATE)

static int to_qp_type(enum ib_qp_type type)
{
	switch (type) {
	case IB_QPT_RC:
		return HNSX_QPT_RC;
	case IB_QPT_UC:
		return HNSX_QPT_UC;
	case IB_QPT_XRC_INI:
		return HNSX_QPT_XRC_INITIATOR;
	case IB_QPT_XRC_TGT:
		return HNSX_QPT_XRC_TARGET;
	case IB_QPT_UD:
		return HNSX_QPT_UD;
	case IB_QPT_GSI:
		return HNSX_QPT_GSI;
	default:
		return -EOPNOTSUPP;
	}
}

static void to_ib_qp_cap(const struct hnsx_qp_sizes *sizes, struct ib_qp_cap *cap)
{
	cap->max_send_wr = sizes->max_send_wr;
	cap->max_recv_wr = sizes->max_recv_wr;
	cap->max_send_sge = sizes->max_send_sge;
	cap->max_recv_sge = sizes->max_recv_sge;
	cap->max_inline_data = sizes->max_inline_data;
}

static int hnsx_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	hnsx_qp_destroy(to_hqp(ibqp)->driver);
	rdma_user_mmap_entry_remove(to_hqp(ibqp)->dwqe);
	hnsx_put_user(to_hqp(ibqp)->user);
	return 0;
}

static int hnsx_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *attr, struct ib_udata *udata)
{
	struct hnsx_ib_create_qp_resp response = {};
	bool target = attr->qp_type == IB_QPT_XRC_TGT;
	bool xrc = target || attr->qp_type == IB_QPT_XRC_INI;
	struct hnsx_ib_qp *qp = to_hqp(ibqp);
	int type = to_qp_type(attr->qp_type);
	struct hnsx_ib_create_qp request = {};
	struct hnsx_qp_init init;
	int err;

	if (type < 0 || attr->create_flags & ~IB_QP_CREATE_INTEGRITY_EN || attr->rwq_ind_tbl)
		return -EOPNOTSUPP;
	if (target ? !attr->xrcd : !attr->send_cq || (!xrc && !attr->recv_cq))
		return -EINVAL;
	err = hnsx_read_request(udata, &request, sizeof(request));
	if (err)
		return err;

	init = (struct hnsx_qp_init){
		.type = type,
		.pd = target ? NULL : to_hpd(ibqp->pd)->driver,
		.xrcd = target ? to_hxrcd(attr->xrcd)->driver : NULL,
		.send_cq = target ? NULL : to_hcq(attr->send_cq)->driver,
		.recv_cq = xrc ? NULL : to_hcq(attr->recv_cq)->driver,
		.srq = attr->srq && !xrc ? to_hsrq(attr->srq)->driver : NULL,
		.sizes.max_send_wr = attr->cap.max_send_wr,
		.sizes.max_recv_wr = attr->cap.max_recv_wr,
		.sizes.max_send_sge = attr->cap.max_send_sge,
		.sizes.max_recv_sge = attr->cap.max_recv_sge,
		.sizes.max_inline_data = attr->cap.max_inline_data,
		.signal_all = attr->sq_sig_type == IB_SIGNAL_ALL_WR,
		.integrity = attr->create_flags & IB_QP_CREATE_INTEGRITY_EN,
		.netns = hnsx_confinement(ibqp->device, udata),
		.owner = ibqp,
	};
	/* An XRC target may outlive the context that made it. */
	err = hnsx_get_user(target ? NULL : hnsx_context_of(udata), request.importer, &qp->user);
	if (err)
		return err;
	err = hnsx_qp_create(&init, hnsx_driver_of(qp->user), &request, &response, &qp->driver);
	if (err) {
		hnsx_put_user(qp->user);
		return err;
	}
	qp->sizes = init.sizes;
	qp->netns = init.netns;
	qp->signal_all = init.signal_all;
	ibqp->qp_num = hnsx_qp_number(qp->driver);
	to_ib_qp_cap(&qp->sizes, &attr->cap);

	err = hnsx_offer_dwqe_page(qp, udata, &response) ?:
		      hnsx_write_response(udata, &response, sizeof(response));
	if (err)
		hnsx_destroy_qp(ibqp, udata);
	return err;
}

static int hnsx_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
			  struct ib_udata *udata)
{
	struct hnsx_qp *qp = to_hqp(ibqp)->driver;
	enum ib_qp_state from = hnsx_qp_state(qp);
	enum ib_qp_state to = mask & IB_QP_STATE ? attr->qp_state : from;
	struct hnsx_qp_attr change = {
		.mask = mask,
		.state = to,
		.access = attr->qp_access_flags,
		.qkey = attr->qkey,
		.rq_psn = attr->rq_psn,
		.sq_psn = attr->sq_psn,
		.dest_qpn = attr->dest_qp_num,
		.path_mtu = attr->path_mtu,
		.timeout = attr->timeout,
		.retry_cnt = attr->retry_cnt,
		.rnr_retry = attr->rnr_retry,
		.min_rnr_timer = attr->min_rnr_timer,
		.max_rd_atomic = attr->max_rd_atomic,
		.max_dest_rd_atomic = attr->max_dest_rd_atomic,
		.notify_drained = attr->en_sqd_async_notify,
	};
	int err;

	if (mask & HNSX_QP_UNSUPPORTED)
		return -EOPNOTSUPP;
	if (!ib_modify_qp_is_ok(from, to, ibqp->qp_type, mask) ||
	    (mask & IB_QP_CUR_STATE && attr->cur_qp_state != from) ||
	    (mask & IB_QP_PORT && attr->port_num != HNSX_PORT) ||
	    (mask & IB_QP_PKEY_INDEX && attr->pkey_index))
		return -EINVAL;
	if (mask & IB_QP_AV) {
		struct hnsx_ib_modify_qp_resp response = {};

		err = hnsx_check_source(&attr->ah_attr, to_hqp(ibqp)->netns) ?:
			      hnsx_path_from_ah_attr(&change.path, &attr->ah_attr);
		if (err)
			return err;
		response.priority = change.path.service_level;
		err = hnsx_write_response(udata, &response, sizeof(response));
		if (err)
			return err;
	}
	/* The one move that takes a path MTU, to RTR, needs the path as well. */
	if (mask & IB_QP_PATH_MTU &&
	    attr->path_mtu > hnsx_port_largest_mtu(to_hdev(ibqp->device), &attr->ah_attr)) {
		ibdev_dbg(ibqp->device, "the path MTU, %d, is too large for the link\n",
			  ib_mtu_enum_to_int(attr->path_mtu));
		return -EINVAL;
	}
	return hnsx_qp_modify(qp, from, &change);
}

static int hnsx_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
			 struct ib_qp_init_attr *init)
{
	struct hnsx_ib_qp *qp = to_hqp(ibqp);
	struct hnsx_qp_attr now;
	int err;

	err = hnsx_qp_query(qp->driver, &now);
	if (err)
		return err;

	*attr = (struct ib_qp_attr){
		.qp_state = now.state,
		.cur_qp_state = now.state,
		.sq_draining = now.sq_draining,
		.path_mtu = now.path_mtu,
		.qkey = now.qkey,
		.rq_psn = now.rq_psn,
		.sq_psn = now.sq_psn,
		.dest_qp_num = now.dest_qpn,
		.qp_access_flags = now.access,
		.max_rd_atomic = now.max_rd_atomic,
		.max_dest_rd_atomic = now.max_dest_rd_atomic,
		.min_rnr_timer = now.min_rnr_timer,
		.port_num = HNSX_PORT,
		.timeout = now.timeout,
		.retry_cnt = now.retry_cnt,
		.rnr_retry = now.rnr_retry,
	};
	to_ib_qp_cap(&qp->sizes, &attr->cap);
	if (ibqp->qp_type != IB_QPT_UD && ibqp->qp_type != IB_QPT_GSI)
		hnsx_path_to_ah_attr(&now.path, &attr->ah_attr);

	*init = (struct ib_qp_init_attr){
		.qp_context = ibqp->qp_context,
		.send_cq = ibqp->send_cq,
		.recv_cq = ibqp->recv_cq,
		.srq = ibqp->srq,
		.cap = attr->cap,
		.sq_sig_type = qp->signal_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR,
		.qp_type = ibqp->qp_type,
		.port_num = HNSX_PORT,
	};
	return 0;
}

static int hnsx_attach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	return hnsx_qp_attach_group(to_hqp(ibqp)->driver, gid->raw);
}

static int hnsx_detach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	return hnsx_qp_detach_group(to_hqp(ibqp)->driver, gid->raw);
}

const struct ib_device_ops hnsx_multicast_ops = {
	.attach_mcast = hnsx_attach_mcast,
	.detach_mcast = hnsx_detach_mcast,
};

const struct ib_device_ops hnsx_qp_ops = {
	.create_qp = hnsx_create_qp,
	.destroy_qp = hnsx_destroy_qp,
	.modify_qp = hnsx_modify_qp,
	.query_qp = hnsx_query_qp,

	INIT_RDMA_OBJ_SIZE(ib_qp, hnsx_ib_qp, ibqp),
};
