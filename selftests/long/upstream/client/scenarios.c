// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Each scenario gets a fresh pair of QPs. It is given the card's end. */
#include "client/client.h"

#define SIGNALED IB_SEND_SIGNALED
#define INLINE (IB_SEND_SIGNALED | IB_SEND_INLINE)
#define INTERRUPT_TIMEOUT (20 * HZ)

static const struct transfer connected[] = {
	{ "SEND", IB_WR_SEND, 100, 1, SIGNALED },
	{ "empty SEND", IB_WR_SEND, 0, 0, SIGNALED },
	{ "unsignalled SEND", IB_WR_SEND, 7, 2, IB_SEND_SOLICITED },
	{ "fenced SEND of many pieces", IB_WR_SEND, 9001, 6, SIGNALED | IB_SEND_FENCE },
	{ "SEND with empty pieces", IB_WR_SEND, 3, 5, SIGNALED },
	{ "SEND with immediate", IB_WR_SEND_WITH_IMM, 2049, 3, SIGNALED },
	{ "short inline SEND", IB_WR_SEND, 31, 2, INLINE },
	{ "WRITE", IB_WR_RDMA_WRITE, 20000, 4, SIGNALED },
	{ "WRITE with immediate", IB_WR_RDMA_WRITE_WITH_IMM, 513, 1, SIGNALED },
	{ "long inline WRITE", IB_WR_RDMA_WRITE, 64, 2, INLINE },
	{ "READ", IB_WR_RDMA_READ, 20001, 5, SIGNALED },
	{ "compare and swap", IB_WR_ATOMIC_CMP_AND_SWP, 8, 1, SIGNALED },
	{ "fetch and add", IB_WR_ATOMIC_FETCH_AND_ADD, 8, 1, SIGNALED },
	{}
};

static const struct transfer datagrams[] = { { "datagram", IB_WR_SEND, 256, 1, SIGNALED },
					     { "datagram with immediate", IB_WR_SEND_WITH_IMM, 4096,
					       5, SIGNALED | IB_SEND_SOLICITED },
					     {} };

static const struct transfer through_fast_region[] = {
	{ "WRITE", IB_WR_RDMA_WRITE, 20000, 1, SIGNALED },
	{ "READ", IB_WR_RDMA_READ, 20001, 1, SIGNALED },
	{ "fetch and add", IB_WR_ATOMIC_FETCH_AND_ADD, 8, 1, SIGNALED },
	{ "SEND with invalidate", IB_WR_SEND_WITH_INV, 10, 1, SIGNALED },
	{}
};

static int both_ways(struct end *end, const struct transfer *transfer)
{
	int err = 0;

	for (; !err && transfer->name; transfer++) {
		if (transfer->flags & IB_SEND_INLINE && transfer->length > end->max_inline)
			continue;
		card_trace_step(transfer->name);
		err = perform(end, transfer) ?: perform(end->peer, transfer);
	}
	return err;
}

static int move_data(struct end *end)
{
	return both_ways(end, end->ah ? datagrams : connected);
}

static int do_without_receives(struct end *end)
{
	static const struct transfer read[] = { { "READ", IB_WR_RDMA_READ, 300, 1, SIGNALED }, {} };

	return both_ways(end, read);
}

/* Twice round rings of several pages. */
static int go_round(struct end *end)
{
	static const struct transfer small[] = { { "SEND", IB_WR_SEND, 60, 6, SIGNALED }, {} };
	int err = 0;

	for (int round = 0; !err && round < 260; round++)
		err = both_ways(end, small);
	return err;
}

static int interrupts(struct end *end, enum ib_cq_notify_flags kind, u32 flags)
{
	const struct transfer send = { "SEND", IB_WR_SEND, 1, 1, SIGNALED | flags };
	int err = call(ib_req_notify_cq(end->cq, kind)) ?: perform(end->peer, &send);

	return err ?: expect(wait_for_completion_timeout(&end->interrupt, INTERRUPT_TIMEOUT));
}

static int notify(struct end *end)
{
	card_trace_step("arm");
	return interrupts(end, IB_CQ_NEXT_COMP, 0) ?:
		       interrupts(end, IB_CQ_SOLICITED, IB_SEND_SOLICITED);
}

static int share_receives(struct end *end)
{
	struct ib_srq_attr set = { .srq_limit = 5 }, got = {};
	int err = move_data(end);

	card_trace_step("limit");
	err = err ?: call(ib_modify_srq(end->srq, &set, IB_SRQ_LIMIT));
	return err ?: call(ib_query_srq(end->srq, &got)) ?: expect(got.srq_limit == set.srq_limit);
}

static int post_registration(struct end *end)
{
	struct ib_reg_wr request = {
		.wr = { .wr_id = WR_ID, .opcode = IB_WR_REG_MR, .send_flags = SIGNALED },
		.mr = end->fast_mr,
		.access = FULL_ACCESS,
	};
	struct ib_wc wc;
	int err;

	ib_update_fast_reg_key(end->fast_mr, 0x5a);
	request.key = end->fast_mr->rkey;
	err = call(ib_post_send(end->qp, &request.wr, NULL));
	return err ?: await_completion(end, &wc) ?: expect(wc.status == IB_WC_SUCCESS);
}

static int register_fast(struct end *end)
{
	struct scatterlist all;
	int err;

	err = create(end->fast_mr, ib_alloc_mr(end->pd, IB_MR_TYPE_MEM_REG, 16));
	if (err)
		return err;
	sg_init_one(&all, end->memory, MEMORY_SIZE);
	sg_dma_address(&all) = end->dma;
	sg_dma_len(&all) = MEMORY_SIZE;
	return expect(ib_map_mr_sg(end->fast_mr, &all, 1, NULL, SZ_4K) == 1) ?:
									       post_registration(end);
}

/* The memory lies at the far end of the longest page list, and one page more does not fit. */
static int register_longest(struct end *end)
{
	int most = end->device->attrs.max_fast_reg_page_list_len;
	int filler = most - MEMORY_SIZE / SZ_4K;
	struct scatterlist *pages = kcalloc(most + 1, sizeof(*pages), GFP_KERNEL);
	int err = expect(pages);

	err = err ?: expect(ib_alloc_mr(end->pd, IB_MR_TYPE_MEM_REG, most + 1) == ERR_PTR(-EINVAL));
	err = err ?: create(end->fast_mr, ib_alloc_mr(end->pd, IB_MR_TYPE_MEM_REG, most));
	if (!err) {
		sg_init_table(pages, most + 1);
		for (int page = 0; page <= most; page++) {
			sg_dma_address(&pages[page]) = end->dma + max(page - filler, 0) * SZ_4K;
			sg_dma_len(&pages[page]) = SZ_4K;
		}
		err = expect(ib_map_mr_sg(end->fast_mr, pages, most + 1, NULL, SZ_4K) == most);
	}
	kfree(pages);
	err = err ?: post_registration(end);
	if (!err)
		end->fast_mr->iova += filler * SZ_4K; /* where transfers aim */
	return err;
}

static int use_longest_regions(struct end *end)
{
	int err = register_longest(end) ?: register_longest(end->peer);

	return err ?: both_ways(end, through_fast_region);
}

static int use_fast_regions(struct end *end)
{
	card_trace_step("register");
	return register_fast(end)		?:
		       register_fast(end->peer) ?:
						  both_ways(end, through_fast_region);
}

static int change_states(struct end *end)
{
	struct ib_qp_attr attr = { .qp_access_flags = IB_ACCESS_REMOTE_READ, .port_num = 1 };
	struct ib_qp_init_attr creation;
	struct ib_qp_attr got;
	struct ib_wc wc;
	int err;

	card_trace_step("RTS again");
	err = end_move(end, IB_QPS_RTS, attr, IB_QP_ACCESS_FLAGS);
	err = err ?: call(ib_query_qp(end->qp, &got, IB_QP_STATE | IB_QP_DEST_QPN, &creation));
	err = err ?: expect(got.qp_state == IB_QPS_RTS && got.dest_qp_num == end->peer->qp->qp_num);

	card_trace_step("ERR");
	err = err ?: post_receive(end, 8, 1) ?: end_move(end, IB_QPS_ERR, attr, 0);
	err = err ?: await_completion(end, &wc) ?: expect(wc.status == IB_WC_WR_FLUSH_ERR);

	card_trace_step("RESET and INIT twice");
	err = err ?: end_move(end, IB_QPS_RESET, attr, 0);
	err = err   ?:
		      end_move(end, IB_QPS_INIT, attr,
			       IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_ACCESS_FLAGS);
	return err ?: end_move(end, IB_QPS_INIT, attr, IB_QP_ACCESS_FLAGS);
}

static const struct scenario {
	const char *name;
	int (*run)(struct end *end);
	struct shape shape;
} scenarios[] = {
	{ "connected", move_data, { IB_QPT_RC, 64, OWN_RQ, IB_MTU_1024, 8, 18, 64 } },
	{ "datagrams", move_data, { IB_QPT_UD, 64 } },
	{ "shared", share_receives, { IB_QPT_RC, 100, SHARED_RQ, IB_MTU_4096, 1, 19, 64 } },
	{ "one-sided", do_without_receives, { IB_QPT_RC, 64, NO_RQ, IB_MTU_1024, 2, 18, 128 } },
	{ "events", notify, { IB_QPT_RC, 1, OWN_RQ, IB_MTU_256, 0, 17 } },
	{ "states", change_states, { IB_QPT_RC, 5000, OWN_RQ, IB_MTU_512, 5, 0 } },
	{ "fast", use_fast_regions, { IB_QPT_RC, 64, OWN_RQ, IB_MTU_2048, 16, 18 } },
	{ "longest", use_longest_regions, { IB_QPT_RC, 64, OWN_RQ, IB_MTU_2048, 16, 18 } },
	{ "laps", go_round, { IB_QPT_RC, 128, OWN_RQ, IB_MTU_1024, 8, 18 } },
};

int run_scenario(const char *name, struct end *end)
{
	for (int i = 0; i < ARRAY_SIZE(scenarios); i++) {
		int err;

		if (strcmp(name, scenarios[i].name))
			continue;
		err = end_open(end, &scenarios[i].shape) ?: scenarios[i].run(end);
		end_close(end);
		return err;
	}
	return -ENOENT;
}
