/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Tracepoints. Any context. A peer is a GID. */
#ifndef HNSX_OS_TRACE_H
#define HNSX_OS_TRACE_H

#include "os/types.h"

HNSX_C_BEGIN

/* How many of the events are on. C++ cannot test a static key, and tests this instead. */
extern int hnsx_tracing;

/* Calls hnsx_trace_EVENT. While all events are off, the arguments are not even worked out. */
#define HNSX_TRACE(event, ...)                                                 \
	do {                                                                   \
		if (HNSX_HAS_TRACEPOINTS && __builtin_expect(hnsx_tracing, 0)) \
			hnsx_trace_##event(__VA_ARGS__);                       \
	} while (0)

/* A kernel consumer posts a work request. */
void hnsx_trace_post_send(const char *dev, u32 qpn, u64 wr_id, u32 opcode, u32 sges);
void hnsx_trace_post_recv(const char *dev, u32 qpn, u64 wr_id, u32 opcode, u32 sges);
/* A kernel consumer takes a completion. */
void hnsx_trace_poll(const char *dev, u32 qpn, u64 wr_id, u32 status, u32 vendor_err, u32 length);
/* The driver moves a QP. */
void hnsx_trace_qp_state(const char *dev, u32 qpn, const char *from, const char *to, int error);
/* The device has answered a command, or has not. */
void hnsx_trace_command(const char *dev, u32 opcode, int error);
/* Likewise a mailbox operation. */
void hnsx_trace_mailbox(const char *dev, u32 op, u32 tag, int error);
/* The driver has served a page fault. */
void hnsx_trace_page_fault(const char *dev, u32 qpn, u32 key, u64 address, u64 length,
			   const char *answer);
/* A QP is given its buffer, or gives it up. */
void hnsx_trace_dca(const char *dev, u32 qpn, const char *action, u32 parts, int error);
/* A connection manager's request changes its state. */
void hnsx_trace_mad_window(const char *dev, const char *state, u32 outstanding, u32 backlog);
/* The engine takes a work request, whoever posted it. */
void hnsx_trace_wqe(const char *dev, u32 qpn, const char *queue, u32 index, u32 opcode, u32 length);
/* The engine writes a completion. */
void hnsx_trace_cqe(const char *dev, u32 qpn, const char *queue, u32 index, u32 status, u32 length,
		    const char *reason);
/* The engine fails a QP, or its send queue. */
void hnsx_trace_qp_failure(const char *dev, u32 qpn, const u8 *peer, const char *reason);
/* A packet leaves or arrives, or a run of them is copied within the device. */
void hnsx_trace_tx(const char *dev, u32 qpn, const u8 *peer, const char *operation, u32 dest_qpn,
		   u32 psn, u32 length, u32 syndrome);
void hnsx_trace_rx(const char *dev, u32 qpn, const u8 *peer, const char *operation, u32 dest_qpn,
		   u32 psn, u32 length, u32 syndrome);
void hnsx_trace_local_copy(const char *dev, u32 qpn, const u8 *peer, const char *operation,
			   u32 dest_qpn, u32 psn, u32 length, u32 syndrome);
/* The engine drops packets. The cause is the name of their counter. */
void hnsx_trace_drop(const char *dev, u32 qpn, const u8 *peer, const char *cause, u32 packets);
/* The engine sends packets again. */
void hnsx_trace_retransmit(const char *dev, u32 qpn, u32 psn, u32 packets);
/* The congestion window towards a peer changes. */
void hnsx_trace_window(const char *dev, const u8 *peer, const char *cause, u64 bytes, u64 in_flight,
		       u64 rtt_ns);
/* An ICMP error has come about a packet to a peer. */
void hnsx_trace_icmp(const char *dev, const u8 *peer, u32 dest_qpn, const char *reason, u32 mtu);

HNSX_C_END

#endif /* HNSX_OS_TRACE_H */
