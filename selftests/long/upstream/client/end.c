// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The objects at each end. Attributes are odd and unequal, so that a misplaced one shows. */
#include <rdma/ib_cache.h>

#include "client/client.h"

#define FIRST_PSN 0xfffff3

static void on_completion(struct ib_cq *cq, void *context)
{
	struct end *end = context;

	complete(&end->interrupt);
}

/* The core has no call for a region of all memory that allows atomics. */
static int open_memory(struct end *end)
{
	struct ib_device *device = end->device;
	int err = create(end->pd, ib_alloc_pd(device, 0)) ?:
			  create(end->mr, device->ops.get_dma_mr(end->pd, FULL_ACCESS));

	if (err)
		return err;
	end->mr->device = device;
	end->mr->pd = end->pd;
	end->memory = dma_alloc_coherent(device->dma_device, MEMORY_SIZE, &end->dma, GFP_KERNEL);
	return expect(end->memory);
}

static int open_queues(struct end *end, const struct shape *shape)
{
	struct ib_cq_init_attr cq = { .cqe = 2 * shape->depth,
				      .comp_vector = end->device->num_comp_vectors - 1 };
	struct ib_srq_init_attr srq = { .attr = { .max_wr = shape->depth, .max_sge = MAX_SGES } };
	struct ib_qp_init_attr qp = {
		.cap = { shape->depth, shape->depth, MAX_SGES, MAX_SGES, shape->max_inline },
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.qp_type = shape->type,
	};
	int err;

	init_completion(&end->interrupt);
	err = create(end->cq, ib_create_cq(end->device, on_completion, NULL, end, &cq));
	if (!err && shape->receives == SHARED_RQ)
		err = create(end->srq, ib_create_srq(end->pd, &srq));
	if (shape->receives == NO_RQ)
		qp.cap.max_recv_wr = 0;
	qp.send_cq = end->cq;
	qp.recv_cq = end->cq;
	qp.srq = end->srq;
	err = err ?: create(end->qp, ib_create_qp(end->pd, &qp));
	end->max_inline = qp.cap.max_inline_data;
	return err;
}

static struct rdma_ah_attr path_from(const struct end *end)
{
	struct rdma_ah_attr path = { .type = RDMA_AH_ATTR_TYPE_ROCE, .port_num = 1, .sl = 5 };
	union ib_gid destination = end->peer->gid->gid;

	rdma_ah_set_grh(&path, &destination, 0x9d2b7, end->gid->index, 61, 0x68);
	WARN_ON(rdma_read_gid_l2_fields(end->peer->gid, NULL, path.roce.dmac));
	return path;
}

int end_move(struct end *end, enum ib_qp_state state, struct ib_qp_attr attr, int mask)
{
	attr.qp_state = state;
	return call(ib_modify_qp(end->qp, &attr, IB_QP_STATE | mask));
}

static int start_connected(struct end *end, const struct shape *shape)
{
	struct ib_qp_attr attr = {
		.port_num = 1,
		.qp_access_flags = FULL_ACCESS,
		.ah_attr = path_from(end),
		.path_mtu = shape->mtu,
		.dest_qp_num = end->peer->qp->qp_num,
		.rq_psn = FIRST_PSN,
		.sq_psn = FIRST_PSN,
		.max_dest_rd_atomic = shape->reads,
		.max_rd_atomic = shape->reads,
		.min_rnr_timer = 13,
		.timeout = shape->timeout,
		.retry_cnt = 6,
		.rnr_retry = 3,
	};
	int init = IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_ACCESS_FLAGS;
	int rtr = IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN |
		  IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER;
	int rts = IB_QP_SQ_PSN | IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY |
		  IB_QP_MAX_QP_RD_ATOMIC;

	return end_move(end, IB_QPS_INIT, attr, init)	    ?:
		       end_move(end, IB_QPS_RTR, attr, rtr) ?:
							      end_move(end, IB_QPS_RTS, attr, rts);
}

static int start_datagrams(struct end *end)
{
	struct ib_qp_attr attr = { .port_num = 1, .qkey = QKEY, .sq_psn = FIRST_PSN };
	struct rdma_ah_attr path = path_from(end);
	int err = create(end->ah, rdma_create_ah(end->pd, &path, RDMA_CREATE_AH_SLEEPABLE));

	err = err ?: end_move(end, IB_QPS_INIT, attr, IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_QKEY);
	err = err ?: end_move(end, IB_QPS_RTR, attr, 0);
	return err ?: end_move(end, IB_QPS_RTS, attr, IB_QP_SQ_PSN);
}

static int start(struct end *end, const struct shape *shape)
{
	return shape->type == IB_QPT_RC ? start_connected(end, shape) : start_datagrams(end);
}

int end_open(struct end *end, const struct shape *shape)
{
	int err;

	card_trace_step("create");
	err = open_memory(end) ?: open_queues(end, shape);
	err = err ?: open_memory(end->peer) ?: open_queues(end->peer, shape);
	card_trace_step("connect");
	return err ?: start(end, shape) ?: start(end->peer, shape);
}

static void close_one(struct end *end)
{
	if (end->qp)
		WARN_ON(ib_destroy_qp(end->qp));
	if (end->ah)
		rdma_destroy_ah(end->ah, RDMA_DESTROY_AH_SLEEPABLE);
	if (end->srq)
		ib_destroy_srq(end->srq);
	if (end->cq)
		ib_destroy_cq(end->cq);
	if (end->fast_mr)
		WARN_ON(ib_dereg_mr(end->fast_mr));
	if (end->mr)
		WARN_ON(end->device->ops.dereg_mr(end->mr, NULL));
	if (end->memory)
		dma_free_coherent(end->device->dma_device, MEMORY_SIZE, end->memory, end->dma);
	if (end->pd)
		ib_dealloc_pd(end->pd);
}

void end_close(struct end *end)
{
	card_trace_step("destroy");
	close_one(end);
	close_one(end->peer);
}
