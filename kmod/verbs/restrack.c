// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* "rdma resource show": with -dd what a QP is doing, and with -r each object's context. */
#include <linux/inet.h>
#include <linux/string_helpers.h>
#include <net/ipv6.h>
#include <net/netlink.h>
#include <rdma/rdma_netlink.h>

#include "os/compat.h"
#include "verbs/verbs.h"

static bool put_connection(struct sk_buff *msg, const struct hnsx_qp_status *status)
{
	char peer[INET6_ADDRSTRLEN];
	struct in6_addr address;

	memcpy(&address, status->peer, sizeof(address));
	if (ipv6_addr_v4mapped(&address))
		snprintf(peer, sizeof(peer), "%pI4", &address.s6_addr32[3]);
	else
		snprintf(peer, sizeof(peer), "%pI6c", &address);
	return !rdma_nl_put_driver_string(msg, "peer", peer) &&
	       !rdma_nl_put_driver_u32(msg, "path_mtu", status->path_mtu);
}

static bool put_window(struct sk_buff *msg, const struct hnsx_qp_status *status)
{
	return !rdma_nl_put_driver_u32(msg, "rtt_us", status->round_trip_us) &&
	       !rdma_nl_put_driver_u32(msg, "window", status->window) &&
	       !rdma_nl_put_driver_u32(msg, "in_flight", status->in_flight) &&
	       !rdma_nl_put_driver_u32(msg, "retransmissions", status->retransmissions);
}

static bool put_word(struct sk_buff *msg, const char *name, const char *word)
{
	return !word || !rdma_nl_put_driver_string(msg, name, word);
}

static int hnsx_fill_res_qp_entry(struct sk_buff *msg, struct ib_qp *ibqp)
{
	struct hnsx_qp_status status;
	struct nlattr *table;
	int err;

	err = hnsx_qp_read_status(to_hqp(ibqp)->driver, &status);
	if (err)
		return err;
	table = nla_nest_start_noflag(msg, RDMA_NLDEV_ATTR_DRIVER);
	if (!table)
		return -EMSGSIZE;
	if ((status.path_mtu && !put_connection(msg, &status)) ||
	    (status.window && !put_window(msg, &status)) || !put_word(msg, "dca", status.dca) ||
	    !put_word(msg, "stash", str_on_off(status.stash)) ||
	    !put_word(msg, "held_up_by", status.held_up_by) ||
	    !put_word(msg, "last_error", status.last_error)) {
		nla_nest_cancel(msg, table);
		return -EMSGSIZE;
	}
	nla_nest_end(msg, table);
	return 0;
}

static int fill_raw(struct sk_buff *msg, struct ib_device *ibdev, enum hnsx_context_kind kind,
		    u32 number)
{
	u8 context[HNSX_MAX_CONTEXT_SIZE];
	u32 size;

	/* The object may be on its way out. -EAGAIN has the core go on to the next one. */
	if (hnsx_device_read_context(to_hdev(ibdev)->driver, kind, number, context, &size))
		return -EAGAIN;
	return nla_put(msg, RDMA_NLDEV_ATTR_RES_RAW, size, context);
}

static int hnsx_fill_res_cq_entry_raw(struct sk_buff *msg, struct ib_cq *ibcq)
{
	return fill_raw(msg, ibcq->device, HNSX_CQC, to_hcq(ibcq)->cqn);
}

static int hnsx_fill_res_mr_entry_raw(struct sk_buff *msg, struct ib_mr *ibmr)
{
	return fill_raw(msg, ibmr->device, HNSX_MPT, ibmr->lkey);
}

static int hnsx_fill_res_qp_entry_raw(struct sk_buff *msg, struct ib_qp *ibqp)
{
	return fill_raw(msg, ibqp->device, HNSX_QPC, ibqp->qp_num);
}

#ifdef HNSX_HAVE_SRQ_RESTRACK
static int hnsx_fill_res_srq_entry_raw(struct sk_buff *msg, struct ib_srq *ibsrq)
{
	return fill_raw(msg, ibsrq->device, HNSX_SRQC, to_hsrq(ibsrq)->srqn);
}
#endif

const struct ib_device_ops hnsx_restrack_ops = {
	.fill_res_cq_entry_raw = hnsx_fill_res_cq_entry_raw,
	.fill_res_mr_entry_raw = hnsx_fill_res_mr_entry_raw,
	.fill_res_qp_entry = hnsx_fill_res_qp_entry,
	.fill_res_qp_entry_raw = hnsx_fill_res_qp_entry_raw,
#ifdef HNSX_HAVE_SRQ_RESTRACK
	.fill_res_srq_entry_raw = hnsx_fill_res_srq_entry_raw,
#endif
};
