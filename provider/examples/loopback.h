/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The ordinary verbs that the examples share. Any failure ends the program. */
#ifndef LOOPBACK_H
#define LOOPBACK_H

#include <errno.h>
#include <infiniband/hnsxdv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline void check(int error, const char *what)
{
	if (!error)
		return;
	fprintf(stderr, "%s: %s\n", what, strerror(error));
	exit(1);
}

static inline void *made(void *object, const char *what)
{
	check(object ? 0 : errno, what);
	return object;
}

static inline struct ibv_context *open_named(const char *name,
					     const struct hnsxdv_context_attr *attr)
{
	struct ibv_device **list = made(ibv_get_device_list(NULL), "ibv_get_device_list");
	struct ibv_device **device = list;
	struct ibv_context *context;

	while (*device && strcmp(ibv_get_device_name(*device), name))
		device++;
	check(*device ? 0 : ENODEV, name);
	context = made(hnsxdv_open_device(*device, attr), "hnsxdv_open_device");
	ibv_free_device_list(list);
	return context;
}

/* Connects an RC QP to itself, through GID 0. */
static inline void connect_to_itself(struct ibv_qp *qp)
{
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_INIT,
		.port_num = 1,
		.qp_access_flags = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC,
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = qp->qp_num,
		.ah_attr = { .is_global = 1, .port_num = 1, .grh.hop_limit = 1 },
		.max_dest_rd_atomic = 1,
		.max_rd_atomic = 1,
		.timeout = 14,
		.retry_cnt = 7,
	};
	int mask = IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS;

	check(ibv_query_gid(qp->context, 1, 0, &attr.ah_attr.grh.dgid) ? errno : 0, "GID 0");
	check(ibv_modify_qp(qp, &attr, IBV_QP_STATE | mask), "INIT");

	attr.qp_state = IBV_QPS_RTR;
	mask = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
	       IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
	check(ibv_modify_qp(qp, &attr, IBV_QP_STATE | mask), "RTR");

	attr.qp_state = IBV_QPS_RTS;
	mask = IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
	       IBV_QP_MAX_QP_RD_ATOMIC;
	check(ibv_modify_qp(qp, &attr, IBV_QP_STATE | mask), "RTS");
}

/* Connected to itself, for atomics of @width bytes. */
static inline struct ibv_qp_ex *qp_for_atomics(struct ibv_pd *pd, unsigned int width)
{
	struct ibv_cq *cq = made(ibv_create_cq(pd->context, 1, NULL, NULL, 0), "ibv_create_cq");
	struct ibv_qp_init_attr_ex attr = {
		.send_cq = cq,
		.recv_cq = cq,
		/* The two operands take the room of SGEs, behind the first two. */
		.cap = { .max_send_wr = 1, .max_send_sge = 2 + 2 * width / sizeof(struct ibv_sge) },
		.qp_type = IBV_QPT_RC,
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
		.pd = pd,
		.send_ops_flags = IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP |
				  IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD,
	};
	struct ibv_qp *qp = made(ibv_create_qp_ex(pd->context, &attr), "ibv_create_qp_ex");

	connect_to_itself(qp);
	return ibv_qp_to_qp_ex(qp);
}

static inline void await_completion(struct ibv_cq *cq)
{
	struct ibv_wc wc;
	int count;

	do
		count = ibv_poll_cq(cq, 1, &wc);
	while (count == 0);
	check(count < 0 ? -count : 0, "ibv_poll_cq");
	check(wc.status == IBV_WC_SUCCESS ? 0 : EIO, ibv_wc_status_str(wc.status));
}

#endif /* LOOPBACK_H */
