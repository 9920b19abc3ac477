// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * One atomic adds 1 to a number of 64 bytes, and the carry runs through seven of its eight words.
 *
 *	cc wide_counter.c $(pkg-config --cflags --libs libhnsx) -o wide_counter
 *	./wide_counter hnsx0
 */
#include "loopback.h"

#define WORDS 8

struct counter {
	_Alignas(64) uint64_t words[WORDS]; /* the lowest first */
};

/* The counter would be on another host; the device leaves its old value in "found". */
static struct {
	struct counter counter, found;
} memory;

static void print(const char *label, const struct counter *counter)
{
	printf("%s", label);
	for (int word = WORDS - 1; word >= 0; word--)
		printf(" %lx", counter->words[word]);
	printf("\n");
}

int main(int argc, char **argv)
{
	const int access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_ATOMIC;
	const struct counter one = { { 1 } }, expected = { { [WORDS - 1] = 1 } };

	if (argc != 2) {
		fprintf(stderr, "usage: %s DEVICE\n", argv[0]);
		return 2;
	}

	struct ibv_pd *pd = made(ibv_alloc_pd(open_named(argv[1], NULL)), "ibv_alloc_pd");
	struct ibv_mr *mr = made(ibv_reg_mr(pd, &memory, sizeof(memory), access), "ibv_reg_mr");
	struct ibv_qp_ex *qp = qp_for_atomics(pd, sizeof(one));

	memset(&memory.counter, 0xff, (WORDS - 1) * sizeof(uint64_t));
	ibv_wr_start(qp);
	qp->wr_flags = IBV_SEND_SIGNALED;
	hnsxdv_wr_atomic_fetch_add(qp, mr->rkey, (uintptr_t)&memory.counter, &one, sizeof(one));
	ibv_wr_set_sge(qp, mr->lkey, (uintptr_t)&memory.found, sizeof(memory.found));
	check(ibv_wr_complete(qp), "ibv_wr_complete");
	await_completion(qp->qp_base.send_cq);

	print("before:", &memory.found);
	print("after: ", &memory.counter);
	return memcmp(&memory.counter, &expected, sizeof(expected)) ? 1 : 0;
}
