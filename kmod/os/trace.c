// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/export.h>

#include "os/trace.h"

#define CREATE_TRACE_POINTS
#include "os/trace_events.h"

int hnsx_tracing __read_mostly;
EXPORT_SYMBOL_GPL(hnsx_tracing);

/* The kernel calls these two under its tracepoints_mutex. */
int hnsx_trace_begin(void)
{
	WRITE_ONCE(hnsx_tracing, hnsx_tracing + 1);
	return 0;
}

void hnsx_trace_end(void)
{
	WRITE_ONCE(hnsx_tracing, hnsx_tracing - 1);
}

void hnsx_trace_post_send(const char *dev, u32 qpn, u64 wr_id, u32 opcode, u32 sges)
{
	trace_hnsx_post_send(dev, qpn, wr_id, opcode, sges);
}
EXPORT_SYMBOL_GPL(hnsx_trace_post_send);

void hnsx_trace_post_recv(const char *dev, u32 qpn, u64 wr_id, u32 opcode, u32 sges)
{
	trace_hnsx_post_recv(dev, qpn, wr_id, opcode, sges);
}
EXPORT_SYMBOL_GPL(hnsx_trace_post_recv);

void hnsx_trace_poll(const char *dev, u32 qpn, u64 wr_id, u32 status, u32 vendor_err, u32 length)
{
	trace_hnsx_poll(dev, qpn, wr_id, status, vendor_err, length);
}
EXPORT_SYMBOL_GPL(hnsx_trace_poll);

void hnsx_trace_qp_state(const char *dev, u32 qpn, const char *from, const char *to, int error)
{
	trace_hnsx_qp_state(dev, qpn, from, to, error);
}
EXPORT_SYMBOL_GPL(hnsx_trace_qp_state);

void hnsx_trace_command(const char *dev, u32 opcode, int error)
{
	trace_hnsx_command(dev, opcode, error);
}
EXPORT_SYMBOL_GPL(hnsx_trace_command);

void hnsx_trace_mailbox(const char *dev, u32 op, u32 tag, int error)
{
	trace_hnsx_mailbox(dev, op, tag, error);
}
EXPORT_SYMBOL_GPL(hnsx_trace_mailbox);

void hnsx_trace_page_fault(const char *dev, u32 qpn, u32 key, u64 address, u64 length,
			   const char *answer)
{
	trace_hnsx_page_fault(dev, qpn, key, address, length, answer);
}
EXPORT_SYMBOL_GPL(hnsx_trace_page_fault);

void hnsx_trace_dca(const char *dev, u32 qpn, const char *action, u32 parts, int error)
{
	trace_hnsx_dca(dev, qpn, action, parts, error);
}
EXPORT_SYMBOL_GPL(hnsx_trace_dca);

void hnsx_trace_mad_window(const char *dev, const char *state, u32 outstanding, u32 backlog)
{
	trace_hnsx_mad_window(dev, state, outstanding, backlog);
}
EXPORT_SYMBOL_GPL(hnsx_trace_mad_window);

void hnsx_trace_wqe(const char *dev, u32 qpn, const char *queue, u32 index, u32 opcode, u32 length)
{
	trace_hnsx_wqe(dev, qpn, queue, index, opcode, length);
}
EXPORT_SYMBOL_GPL(hnsx_trace_wqe);

void hnsx_trace_cqe(const char *dev, u32 qpn, const char *queue, u32 index, u32 status, u32 length,
		    const char *reason)
{
	trace_hnsx_cqe(dev, qpn, queue, index, status, length, reason);
}
EXPORT_SYMBOL_GPL(hnsx_trace_cqe);

void hnsx_trace_qp_failure(const char *dev, u32 qpn, const u8 *peer, const char *reason)
{
	trace_hnsx_qp_failure(dev, qpn, peer, reason);
}
EXPORT_SYMBOL_GPL(hnsx_trace_qp_failure);

void hnsx_trace_tx(const char *dev, u32 qpn, const u8 *peer, const char *operation, u32 dest_qpn,
		   u32 psn, u32 length, u32 syndrome)
{
	trace_hnsx_tx(dev, qpn, peer, operation, dest_qpn, psn, length, syndrome);
}
EXPORT_SYMBOL_GPL(hnsx_trace_tx);

void hnsx_trace_rx(const char *dev, u32 qpn, const u8 *peer, const char *operation, u32 dest_qpn,
		   u32 psn, u32 length, u32 syndrome)
{
	trace_hnsx_rx(dev, qpn, peer, operation, dest_qpn, psn, length, syndrome);
}
EXPORT_SYMBOL_GPL(hnsx_trace_rx);

void hnsx_trace_local_copy(const char *dev, u32 qpn, const u8 *peer, const char *operation,
			   u32 dest_qpn, u32 psn, u32 length, u32 syndrome)
{
	trace_hnsx_local_copy(dev, qpn, peer, operation, dest_qpn, psn, length, syndrome);
}
EXPORT_SYMBOL_GPL(hnsx_trace_local_copy);

void hnsx_trace_drop(const char *dev, u32 qpn, const u8 *peer, const char *cause, u32 packets)
{
	trace_hnsx_drop(dev, qpn, peer, cause, packets);
}
EXPORT_SYMBOL_GPL(hnsx_trace_drop);

void hnsx_trace_retransmit(const char *dev, u32 qpn, u32 psn, u32 packets)
{
	trace_hnsx_retransmit(dev, qpn, psn, packets);
}
EXPORT_SYMBOL_GPL(hnsx_trace_retransmit);

void hnsx_trace_window(const char *dev, const u8 *peer, const char *cause, u64 bytes, u64 in_flight,
		       u64 rtt_ns)
{
	trace_hnsx_window(dev, peer, cause, bytes, in_flight, rtt_ns);
}
EXPORT_SYMBOL_GPL(hnsx_trace_window);

void hnsx_trace_icmp(const char *dev, const u8 *peer, u32 dest_qpn, const char *reason, u32 mtu)
{
	trace_hnsx_icmp(dev, peer, dest_qpn, reason, mtu);
}
EXPORT_SYMBOL_GPL(hnsx_trace_icmp);
