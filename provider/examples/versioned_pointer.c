// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A pointer and its version are swapped as one 16-byte value. So a writer that has slept through
 * A -> B -> A finds out, as it would not from the pointer alone.
 *
 *	cc versioned_pointer.c $(pkg-config --cflags --libs libhnsx) -o versioned_pointer
 *	./versioned_pointer hnsx0
 */
#include "loopback.h"

struct versioned {
	_Alignas(16) uint64_t pointer;
	uint64_t version;
};

/* The head would be on another host; the device leaves its old value in "found". */
static struct {
	struct versioned head, found;
} memory = { .head = { .pointer = 0xa } };

static bool swing(struct ibv_qp_ex *qp, struct ibv_mr *mr, struct versioned seen, uint64_t pointer)
{
	const struct versioned next = { pointer, seen.version + 1 };
	bool swapped;

	ibv_wr_start(qp);
	qp->wr_flags = IBV_SEND_SIGNALED;
	hnsxdv_wr_atomic_cmp_swp(qp, mr->rkey, (uintptr_t)&memory.head, &seen, &next, sizeof(next));
	ibv_wr_set_sge(qp, mr->lkey, (uintptr_t)&memory.found, sizeof(memory.found));
	check(ibv_wr_complete(qp), "ibv_wr_complete");
	await_completion(qp->qp_base.send_cq);

	swapped = !memcmp(&memory.found, &seen, sizeof(seen));
	printf("%#lx version %lu -> %#lx: %s\n", seen.pointer, seen.version, pointer,
	       swapped ? "swapped" : "stale");
	return swapped;
}

int main(int argc, char **argv)
{
	const int access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_ATOMIC;
	const struct versioned long_ago = memory.head;
	struct hnsxdv_device_attr device = { 0 };

	if (argc != 2) {
		fprintf(stderr, "usage: %s DEVICE\n", argv[0]);
		return 2;
	}

	struct ibv_context *context = open_named(argv[1], NULL);

	check(hnsxdv_query_device(context, &device), "hnsxdv_query_device");
	check(device.atomic_widths & sizeof(long_ago) ? 0 : EOPNOTSUPP, "16-byte atomics");

	struct ibv_pd *pd = made(ibv_alloc_pd(context), "ibv_alloc_pd");
	struct ibv_mr *mr = made(ibv_reg_mr(pd, &memory, sizeof(memory), access), "ibv_reg_mr");
	struct ibv_qp_ex *qp = qp_for_atomics(pd, sizeof(long_ago));

	/* One writer goes to B and back. Another then acts on what it read at the start. */
	if (!swing(qp, mr, long_ago, 0xb) || !swing(qp, mr, memory.head, 0xa))
		return 1;
	if (swing(qp, mr, long_ago, 0xc))
		return 1;
	return swing(qp, mr, memory.found, 0xc) ? 0 : 1;
}
