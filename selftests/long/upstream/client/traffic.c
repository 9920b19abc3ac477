// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Performs one work request, and checks its completions and every byte at both ends. Payloads lie
 * at the start of an end's memory, and what is expected there is worked out beforehand.
 */
#include <linux/iopoll.h>
#include <linux/prandom.h>
#include <linux/slab.h>

#include "client/client.h"

#define POLL_US 50
#define TIMEOUT_US (20 * USEC_PER_SEC)
#define GAP 24 /* between the pieces of a payload */
#define IMMEDIATE cpu_to_be32(0x01020304)
#define OPERAND 0xfedcba9876543210

union request {
	struct ib_send_wr wr;
	struct ib_rdma_wr rdma;
	struct ib_atomic_wr atomic;
	struct ib_ud_wr ud;
};

static u8 expected_here[MEMORY_SIZE], expected_there[MEMORY_SIZE], payload[MEMORY_SIZE];

int await_completion(struct end *end, struct ib_wc *wc)
{
	int polled;

	return call(read_poll_timeout(ib_poll_cq, polled, polled, POLL_US, TIMEOUT_US, false, end->cq, 1, wc)) ?:
		       expect(polled == 1 && wc->qp == end->qp && wc->wr_id == WR_ID);
}

static void cut(struct ib_sge *pieces, u64 start, u32 key, u32 length, u32 count)
{
	for (u32 i = 0; i < count; i++) {
		u32 first = length * i / count;

		pieces[i] = (struct ib_sge){ start + first + i * GAP,
					     length * (i + 1) / count - first, key };
	}
}

static void copy_pieces(u8 *memory, u32 length, u32 count, bool scatter)
{
	struct ib_sge pieces[MAX_SGES];
	u8 *next = payload;

	cut(pieces, 0, 0, length, count);
	for (u32 i = 0; i < count; next += pieces[i++].length)
		memcpy(scatter ? memory + pieces[i].addr : next,
		       scatter ? next : memory + pieces[i].addr, pieces[i].length);
}

int post_receive(struct end *end, u32 length, u32 sges)
{
	struct ib_sge pieces[MAX_SGES];
	struct ib_recv_wr wr = { .wr_id = WR_ID, .sg_list = pieces, .num_sge = sges };

	cut(pieces, end->dma, end->mr->lkey, length, sges);
	return end->srq ? call(ib_post_srq_recv(end->srq, &wr, NULL)) :
			  call(ib_post_recv(end->qp, &wr, NULL));
}

static bool is_send(enum ib_wr_opcode opcode)
{
	return opcode == IB_WR_SEND || opcode == IB_WR_SEND_WITH_IMM ||
	       opcode == IB_WR_SEND_WITH_INV;
}

static bool has_immediate(enum ib_wr_opcode opcode)
{
	return opcode == IB_WR_SEND_WITH_IMM || opcode == IB_WR_RDMA_WRITE_WITH_IMM;
}

static u32 grh_size(const struct end *end)
{
	return end->ah ? sizeof(struct ib_grh) : 0;
}

/* The same bytes in every run, since inline data and operands are recorded. */
static void fill(struct end *end, u8 *expected, u64 seed)
{
	struct rnd_state random;

	prandom_seed_state(&random, seed);
	prandom_bytes_state(&random, expected, MEMORY_SIZE);
	memcpy(end->memory, expected, MEMORY_SIZE);
}

static void aim_atomic(struct ib_atomic_wr *atomic, u64 address, u32 key)
{
	bool swap = atomic->wr.opcode == IB_WR_ATOMIC_CMP_AND_SWP;
	u64 *target = (u64 *)expected_there;

	atomic->remote_addr = address;
	atomic->rkey = key;
	atomic->compare_add = swap ? *target : OPERAND;
	atomic->swap = OPERAND;
	*(u64 *)expected_here = *target;
	*target = swap ? OPERAND : *target + OPERAND;
}

/* Names the target, and works out what the request does to the memory at each end. */
static void aim(union request *request, const struct end *end, const struct transfer *transfer)
{
	const struct end *peer = end->peer;
	u32 key = (peer->fast_mr ?: peer->mr)->rkey;
	u64 address = peer->fast_mr ? peer->fast_mr->iova : peer->dma;
	u32 length = transfer->length;

	if (transfer->opcode == IB_WR_ATOMIC_CMP_AND_SWP ||
	    transfer->opcode == IB_WR_ATOMIC_FETCH_AND_ADD)
		return aim_atomic(&request->atomic, address, key);

	if (has_immediate(transfer->opcode))
		request->wr.ex.imm_data = IMMEDIATE;
	if (transfer->opcode == IB_WR_SEND_WITH_INV)
		request->wr.ex.invalidate_rkey = key;
	if (end->ah) {
		request->ud.ah = end->ah;
		request->ud.remote_qpn = peer->qp->qp_num;
		request->ud.remote_qkey = QKEY;
	} else if (!is_send(transfer->opcode)) {
		request->rdma.remote_addr = address;
		request->rdma.rkey = key;
	}

	if (transfer->opcode == IB_WR_RDMA_READ) {
		memcpy(payload, expected_there, length);
		return copy_pieces(expected_here, length, transfer->sges, true);
	}
	copy_pieces(expected_here, length, transfer->sges, false);
	if (is_send(transfer->opcode) && !end->ah)
		copy_pieces(expected_there, length, transfer->sges, true);
	else
		memcpy(expected_there + grh_size(end), payload, length);
}

static int check_receive(const struct end *end, const struct transfer *transfer)
{
	bool immediate = has_immediate(transfer->opcode);
	bool invalidated = transfer->opcode == IB_WR_SEND_WITH_INV;
	struct ib_wc wc;
	int err = await_completion(end->peer, &wc) ?: expect(wc.status == IB_WC_SUCCESS);

	/* The mainline driver looks the opcode up in a table that is right for plain SENDs only. */
	if (transfer->opcode == IB_WR_SEND || end->peer->device->ops.driver_id != RDMA_DRIVER_HNS)
		err = err   ?:
			      expect(wc.opcode == (is_send(transfer->opcode) ?
							   IB_WC_RECV :
							   IB_WC_RECV_RDMA_WITH_IMM));
	err = err ?: expect(wc.byte_len == grh_size(end) + transfer->length);
	err = err ?: expect(!!(wc.wc_flags & IB_WC_WITH_IMM) == immediate);
	err = err ?: expect(!immediate || wc.ex.imm_data == IMMEDIATE);
	err = err ?: expect(!!(wc.wc_flags & IB_WC_WITH_INVALIDATE) == invalidated);
	err = err ?: expect(!invalidated || wc.ex.invalidate_rkey == end->peer->fast_mr->rkey);
	if (err || !end->ah)
		return err;
	memcpy(expected_there, end->peer->memory, grh_size(end));
	return expect(wc.src_qp == end->qp->qp_num && (wc.wc_flags & IB_WC_GRH));
}

int perform(struct end *end, const struct transfer *transfer)
{
	bool received = is_send(transfer->opcode) || has_immediate(transfer->opcode);
	bool is_inline = transfer->flags & IB_SEND_INLINE;
	struct ib_sge pieces[MAX_SGES];
	union request request;
	struct ib_wc wc;
	int err = 0;

	memset(&request, 0, sizeof(request));
	request.wr = (struct ib_send_wr){
		.wr_id = WR_ID,
		.sg_list = pieces,
		.num_sge = transfer->sges,
		.opcode = transfer->opcode,
		.send_flags = transfer->flags,
	};
	cut(pieces, is_inline ? (uintptr_t)end->memory : end->dma, end->mr->lkey, transfer->length,
	    transfer->sges);
	fill(end, expected_here, 2 * transfer->length);
	fill(end->peer, expected_there, 2 * transfer->length + 1);
	aim(&request, end, transfer);

	if (received)
		err = post_receive(end->peer, grh_size(end) + transfer->length,
				   end->ah ? 1 : transfer->sges);
	err = err ?: call(ib_post_send(end->qp, &request.wr, NULL));
	if (!err && (transfer->flags & IB_SEND_SIGNALED))
		err = await_completion(end, &wc) ?: expect(wc.status == IB_WC_SUCCESS);
	if (!err && received)
		err = check_receive(end, transfer);
	err = err ?: expect(!memcmp(end->memory, expected_here, MEMORY_SIZE));
	err = err ?: expect(!memcmp(end->peer->memory, expected_there, MEMORY_SIZE));
	if (err)
		pr_err("in '%s', from %s\n", transfer->name, dev_name(&end->device->dev));
	return err;
}
