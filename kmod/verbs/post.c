// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Work requests: chains of the core's, handed to the driver one by one. */
#include "verbs/verbs.h"

HNSX_SAME(WR_RDMA_WRITE);
HNSX_SAME(WR_RDMA_WRITE_WITH_IMM);
HNSX_SAME(WR_SEND);
HNSX_SAME(WR_SEND_WITH_IMM);
HNSX_SAME(WR_RDMA_READ);
HNSX_SAME(WR_ATOMIC_CMP_AND_SWP);
HNSX_SAME(WR_ATOMIC_FETCH_AND_ADD);
HNSX_SAME(WR_LOCAL_INV);
HNSX_SAME(WR_SEND_WITH_INV);
HNSX_SAME(WR_REG_MR);
HNSX_SAME(WR_REG_MR_INTEGRITY);

/* The driver takes these by the numbers in queue/send_wqe.hpp. */
static_assert(IB_SEND_FENCE == 1 && IB_SEND_SIGNALED == 2 && IB_SEND_SOLICITED == 4 &&
	      IB_SEND_INLINE == 8);
static_assert(sizeof(struct hnsx_sge) == sizeof(struct ib_sge) &&
	      offsetof(struct hnsx_sge, length) == offsetof(struct ib_sge, length) &&
	      offsetof(struct hnsx_sge, lkey) == offsetof(struct ib_sge, lkey));

struct send_cursor {
	const struct ib_send_wr *next;
	const struct ib_send_wr *taken;
	bool datagram;
};

struct recv_cursor {
	const struct ib_recv_wr *next;
	const struct ib_recv_wr *taken;
};

static bool next_send(void *arg, struct hnsx_send_request *request)
{
	struct send_cursor *cursor = arg;
	const struct ib_send_wr *wr = cursor->next;

	if (!wr)
		return false;
	cursor->taken = wr;
	cursor->next = wr->next;

	request->wr_id = wr->wr_id;
	request->sges = (const struct hnsx_sge *)wr->sg_list;
	request->sge_count = wr->num_sge;
	request->opcode = wr->opcode;
	request->flags = wr->send_flags;
	request->immediate = (__force u32)wr->ex.imm_data;
	request->invalidate_key = wr->ex.invalidate_rkey;

	switch (wr->opcode) {
	case IB_WR_SEND:
	case IB_WR_SEND_WITH_IMM:
		if (!cursor->datagram)
			break;
		request->path = &to_hah(ud_wr(wr)->ah)->path;
		request->remote_qpn = ud_wr(wr)->remote_qpn;
		request->remote_qkey = ud_wr(wr)->remote_qkey;
		break;
	case IB_WR_RDMA_WRITE:
	case IB_WR_RDMA_WRITE_WITH_IMM:
	case IB_WR_RDMA_READ:
		request->address = rdma_wr(wr)->remote_addr;
		request->key = rdma_wr(wr)->rkey;
		break;
	case IB_WR_ATOMIC_CMP_AND_SWP:
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		request->address = atomic_wr(wr)->remote_addr;
		request->key = atomic_wr(wr)->rkey;
		request->compare_add = atomic_wr(wr)->compare_add;
		request->swap = atomic_wr(wr)->swap;
		break;
	case IB_WR_REG_MR_INTEGRITY:
		hnsx_signature_of(reg_wr(wr)->mr, &request->signature);
		fallthrough;
	case IB_WR_REG_MR:
		request->mr = to_hmr(reg_wr(wr)->mr)->driver;
		request->address = reg_wr(wr)->mr->iova;
		request->length = reg_wr(wr)->mr->length;
		request->key = reg_wr(wr)->key;
		request->access = reg_wr(wr)->access;
		break;
	default:
		break;
	}
	return true;
}

static bool next_recv(void *arg, struct hnsx_recv_request *request)
{
	struct recv_cursor *cursor = arg;
	const struct ib_recv_wr *wr = cursor->next;

	if (!wr)
		return false;
	cursor->taken = wr;
	cursor->next = wr->next;

	request->wr_id = wr->wr_id;
	request->sges = (const struct hnsx_sge *)wr->sg_list;
	request->sge_count = wr->num_sge;
	return true;
}

static int hnsx_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
			  const struct ib_send_wr **bad_wr)
{
	struct send_cursor cursor = { wr, wr, ibqp->qp_type != IB_QPT_RC };
	struct hnsx_ib_qp *qp = to_hqp(ibqp);
	/* A software device then works as this ends, and need not wait for ksoftirqd. */
	bool runs_softirqs = in_task() && !irqs_disabled();
	int err;

	if (runs_softirqs)
		local_bh_disable();
	err = qp->user ? -EINVAL : hnsx_qp_post_send(qp->driver, next_send, &cursor);
	if (runs_softirqs)
		local_bh_enable();
	if (err)
		*bad_wr = cursor.taken;
	return err;
}

static int hnsx_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
			  const struct ib_recv_wr **bad_wr)
{
	struct hnsx_ib_qp *qp = to_hqp(ibqp);
	struct recv_cursor cursor = { wr, wr };
	int err;

	err = qp->user ? -EINVAL : hnsx_qp_post_recv(qp->driver, next_recv, &cursor);
	if (err)
		*bad_wr = cursor.taken;
	return err;
}

static int hnsx_post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
			      const struct ib_recv_wr **bad_wr)
{
	struct hnsx_ib_srq *srq = to_hsrq(ibsrq);
	struct recv_cursor cursor = { wr, wr };
	int err;

	err = ibsrq->uobject ? -EINVAL : hnsx_srq_post_recv(srq->driver, next_recv, &cursor);
	if (err)
		*bad_wr = cursor.taken;
	return err;
}

const struct ib_device_ops hnsx_post_ops = {
	.post_recv = hnsx_post_recv,
	.post_send = hnsx_post_send,
	.post_srq_recv = hnsx_post_srq_recv,
};
