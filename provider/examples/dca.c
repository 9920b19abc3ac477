// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Many connections share a small pool of queue memory.
 *
 *	cc dca.c $(pkg-config --cflags --libs libhnsx) -o dca
 *	./dca hnsx0 1000
 */
#include "loopback.h"

enum {
	POOL_BYTES = 4 << 20,
	SEND_DEPTH = 1024
};

static struct ibv_qp *create_dca_qp(struct ibv_pd *pd, struct ibv_cq *cq)
{
	struct ibv_qp_init_attr_ex attr = {
		.send_cq = cq,
		.recv_cq = cq,
		.cap = { .max_send_wr = SEND_DEPTH, .max_send_sge = 1 },
		.qp_type = IBV_QPT_RC,
		.comp_mask = IBV_QP_INIT_ATTR_PD,
		.pd = pd,
	};
	const struct hnsxdv_qp_init_attr dca = {
		.comp_mask = HNSXDV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS,
		.create_flags = HNSXDV_QP_CREATE_ENABLE_DCA_MODE,
	};

	return made(hnsxdv_create_qp(pd->context, &attr, &dca), "hnsxdv_create_qp");
}

/* Copies the region's first word to its second. The QP takes its pages in ibv_post_send. */
static void copy_word(struct ibv_qp *qp, struct ibv_mr *mr)
{
	struct ibv_sge source = { (uintptr_t)mr->addr, sizeof(long), mr->lkey };
	struct ibv_send_wr *refused;
	struct ibv_send_wr write = {
		.sg_list = &source,
		.num_sge = 1,
		.opcode = IBV_WR_RDMA_WRITE,
		.send_flags = IBV_SEND_SIGNALED,
		.wr.rdma = { source.addr + sizeof(long), mr->rkey },
	};

	check(ibv_post_send(qp, &write, &refused), "ibv_post_send");
	await_completion(qp->send_cq);
}

int main(int argc, char **argv)
{
	const struct hnsxdv_context_attr pool = {
		.flags = HNSXDV_CONTEXT_FLAGS_DCA,
		.comp_mask = HNSXDV_CONTEXT_MASK_DCA_MAX_SIZE,
		.dca_max_size = POOL_BYTES,
	};
	const int access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE;
	const long count = argc == 3 ? atol(argv[2]) : 0;
	static long words[2];

	if (count < 1) {
		fprintf(stderr, "usage: %s DEVICE CONNECTIONS\n", argv[0]);
		return 2;
	}

	struct ibv_context *context = open_named(argv[1], &pool);
	struct ibv_pd *pd = made(ibv_alloc_pd(context), "ibv_alloc_pd");
	struct ibv_cq *cq = made(ibv_create_cq(context, 1, NULL, NULL, 0), "ibv_create_cq");
	struct ibv_mr *mr = made(ibv_reg_mr(pd, words, sizeof(words), access), "ibv_reg_mr");

	for (words[0] = 1; words[0] <= count; words[0]++) {
		struct ibv_qp *qp = create_dca_qp(pd, cq);

		connect_to_itself(qp);
		copy_word(qp, mr);
		check(words[1] == words[0] ? 0 : EBADMSG, "the copy");
	}
	printf("%ld connections of %d entries each carried a message, in at most %d KiB of queues\n",
	       count, SEND_DEPTH, POOL_BYTES >> 10);
	return 0;
}
