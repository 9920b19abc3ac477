/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The events of os/trace.h, for trace.c alone. */
/* clang-format off */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM hnsx

#if !defined(HNSX_OS_TRACE_EVENTS_H) || defined(TRACE_HEADER_MULTI_READ)
#define HNSX_OS_TRACE_EVENTS_H

#include <linux/tracepoint.h>

/* Names are copied, since the module that has them may go before the trace is read. */
#define HNSX_TRACE_WORD 24

int hnsx_trace_begin(void);
void hnsx_trace_end(void);

DECLARE_EVENT_CLASS(hnsx_request,
	TP_PROTO(const char *dev, u32 qpn, u64 wr_id, u32 opcode, u32 sges),
	TP_ARGS(dev, qpn, wr_id, opcode, sges),
	TP_STRUCT__entry(
		__array(char, dev, HNSX_TRACE_WORD)
		__field(u32, qpn)
		__field(u64, wr_id)
		__field(u32, opcode)
		__field(u32, sges)
	),
	TP_fast_assign(
		strscpy(__entry->dev, dev ?: "", HNSX_TRACE_WORD);
		__entry->qpn = qpn;
		__entry->wr_id = wr_id;
		__entry->opcode = opcode;
		__entry->sges = sges;
	),
	TP_printk("dev=%s qpn=%u wr_id=%#llx opcode=%u sges=%u", __entry->dev, __entry->qpn,
		  __entry->wr_id, __entry->opcode, __entry->sges)
);

DEFINE_EVENT_FN(hnsx_request, hnsx_post_send,
	TP_PROTO(const char *dev, u32 qpn, u64 wr_id, u32 opcode, u32 sges),
	TP_ARGS(dev, qpn, wr_id, opcode, sges),
	hnsx_trace_begin, hnsx_trace_end
);

DEFINE_EVENT_FN(hnsx_request, hnsx_post_recv,
	TP_PROTO(const char *dev, u32 qpn, u64 wr_id, u32 opcode, u32 sges),
	TP_ARGS(dev, qpn, wr_id, opcode, sges),
	hnsx_trace_begin, hnsx_trace_end
);

TRACE_EVENT_FN(hnsx_poll,
	TP_PROTO(const char *dev, u32 qpn, u64 wr_id, u32 status, u32 vendor_err, u32 length),
	TP_ARGS(dev, qpn, wr_id, status, vendor_err, length),
	TP_STRUCT__entry(
		__array(char, dev, HNSX_TRACE_WORD)
		__field(u32, qpn)
		__field(u64, wr_id)
		__field(u32, status)
		__field(u32, vendor_err)
		__field(u32, length)
	),
	TP_fast_assign(
		strscpy(__entry->dev, dev ?: "", HNSX_TRACE_WORD);
		__entry->qpn = qpn;
		__entry->wr_id = wr_id;
		__entry->status = status;
		__entry->vendor_err = vendor_err;
		__entry->length = length;
	),
	TP_printk("dev=%s qpn=%u wr_id=%#llx status=%u vendor_err=%#x length=%u", __entry->dev,
		  __entry->qpn, __entry->wr_id, __entry->status, __entry->vendor_err,
		  __entry->length),
	hnsx_trace_begin, hnsx_trace_end
);

TRACE_EVENT_FN(hnsx_qp_state,
	TP_PROTO(const char *dev, u32 qpn, const char *from, const char *to, int error),
	TP_ARGS(dev, qpn, from, to, error),
	TP_STRUCT__entry(
		__array(char, dev, HNSX_TRACE_WORD)
		__field(u32, qpn)
		__array(char, from, HNSX_TRACE_WORD)
		__array(char, to, HNSX_TRACE_WORD)
		__field(int, error)
	),
	TP_fast_assign(
		strscpy(__entry->dev, dev ?: "", HNSX_TRACE_WORD);
		__entry->qpn = qpn;
		strscpy(__entry->from, from, HNSX_TRACE_WORD);
		strscpy(__entry->to, to, HNSX_TRACE_WORD);
		__entry->error = error;
	),
	TP_printk("dev=%s qpn=%u from=%s to=%s error=%d", __entry->dev, __entry->qpn,
		  __entry->from, __entry->to, __entry->error),
	hnsx_trace_begin, hnsx_trace_end
);

TRACE_EVENT_FN(hnsx_command,
	TP_PROTO(const char *dev, u32 opcode, int error),
	TP_ARGS(dev, opcode, error),
	TP_STRUCT__entry(
		__array(char, dev, HNSX_TRACE_WORD)
		__field(u32, opcode)
		__field(int, error)
	),
	TP_fast_assign(
		strscpy(__entry->dev, dev ?: "", HNSX_TRACE_WORD);
		__entry->opcode = opcode;
		__entry->error = error;
	),
	TP_printk("dev=%s opcode=%#x error=%d", __entry->dev, __entry->opcode, __entry->error),
	hnsx_trace_begin, hnsx_trace_end
);

TRACE_EVENT_FN(hnsx_mailbox,
	TP_PROTO(const char *dev, u32 op, u32 tag, int error),
	TP_ARGS(dev, op, tag, error),
	TP_STRUCT__entry(
		__array(char, dev, HNSX_TRACE_WORD)
		__field(u32, op)
		__field(u32, tag)
		__field(int, error)
	),
	TP_fast_assign(
		strscpy(__entry->dev, dev ?: "", HNSX_TRACE_WORD);
		__entry->op = op;
		__entry->tag = tag;
		__entry->error = error;
	),
	TP_printk("dev=%s op=%#x tag=%#x error=%d", __entry->dev, __entry->op, __entry->tag,
		  __entry->error),
	hnsx_trace_begin, hnsx_trace_end
);

TRACE_EVENT_FN(hnsx_page_fault,
	TP_PROTO(const char *dev, u32 qpn, u32 key, u64 address, u64 length, const char *answer),
	TP_ARGS(dev, qpn, key, address, length, answer),
	TP_STRUCT__entry(
		__array(char, dev, HNSX_TRACE_WORD)
		__field(u32, qpn)
		__field(u32, key)
		__field(u64, address)
		__field(u64, length)
		__array(char, answer, HNSX_TRACE_WORD)
	),
	TP_fast_assign(
		strscpy(__entry->dev, dev ?: "", HNSX_TRACE_WORD);
		__entry->qpn = qpn;
		__entry->key = key;
		__entry->address = address;
		__entry->length = length;
		strscpy(__entry->answer, answer, HNSX_TRACE_WORD);
	),
	TP_printk("dev=%s qpn=%u key=%#x address=%#llx length=%llu answer=%s", __entry->dev,
		  __entry->qpn, __entry->key, __entry->address, __entry->length, __entry->answer),
	hnsx_trace_begin, hnsx_trace_end
);

TRACE_EVENT_FN(hnsx_dca,
	TP_PROTO(const char *dev, u32 qpn, const char *action, u32 parts, int error),
	TP_ARGS(dev, qpn, action, parts, error),
	TP_STRUCT__entry(
		__array(char, dev, HNSX_TRACE_WORD)
		__field(u32, qpn)
		__array(char, action, HNSX_TRACE_WORD)
		__field(u32, parts)
		__field(int, error)
	),
	TP_fast_assign(
		strscpy(__entry->dev, dev ?: "", HNSX_TRACE_WORD);
		__entry->qpn = qpn;
		strscpy(__entry->action, action, HNSX_TRACE_WORD);
		__entry->parts = parts;
		__entry->error = error;
	),
	TP_printk("dev=%s qpn=%u action=%s parts=%u error=%d", __entry->dev, __entry->qpn,
		  __entry->action, __entry->parts, __entry->error),
	hnsx_trace_begin, hnsx_trace_end
);

TRACE_EVENT_FN(hnsx_mad_window,
	TP_PROTO(const char *dev, const char *state, u32 outstanding, u32 backlog),
	TP_ARGS(dev, state, outstanding, backlog),
	TP_STRUCT__entry(
		__array(char, dev, HNSX_TRACE_WORD)
		__array(char, state, HNSX_TRACE_WORD)
		__field(u32, outstanding)
		__field(u32, backlog)
	),
	TP_fast_assign(
		strscpy(__entry->dev, dev ?: "", HNSX_TRACE_WORD);
		strscpy(__entry->state, state, HNSX_TRACE_WORD);
		__entry->outstanding = outstanding;
		__entry->backlog = backlog;
	),
	TP_printk("dev=%s state=%s outstanding=%u backlog=%u", __entry->dev, __entry->state,
		  __entry->outstanding, __entry->backlog),
	hnsx_trace_begin, hnsx_trace_end
);

TRACE_EVENT_FN(hnsx_wqe,
	TP_PROTO(const char *dev, u32 qpn, const char *queue, u32 index, u32 opcode, u32 length),
	TP_ARGS(dev, qpn, queue, index, opcode, length),
	TP_STRUCT__entry(
		__array(char, dev, HNSX_TRACE_WORD)
		__field(u32, qpn)
		__array(char, queue, HNSX_TRACE_WORD)
		__field(u32, index)
		__field(u32, opcode)
		__field(u32, length)
	),
	TP_fast_assign(
		strscpy(__entry->dev, dev ?: "", HNSX_TRACE_WORD);
		__entry->qpn = qpn;
		strscpy(__entry->queue, queue, HNSX_TRACE_WORD);
		__entry->index = index;
		__entry->opcode = opcode;
		__entry->length = length;
	),
	TP_printk("dev=%s qpn=%u queue=%s index=%u opcode=%#x length=%u", __entry->dev,
		  __entry->qpn, __entry->queue, __entry->index, __entry->opcode, __entry->length),
	hnsx_trace_begin, hnsx_trace_end
);

TRACE_EVENT_FN(hnsx_cqe,
	TP_PROTO(const char *dev, u32 qpn, const char *queue, u32 index, u32 status, u32 length,
		 const char *reason),
	TP_ARGS(dev, qpn, queue, index, status, length, reason),
	TP_STRUCT__entry(
		__array(char, dev, HNSX_TRACE_WORD)
		__field(u32, qpn)
		__array(char, queue, HNSX_TRACE_WORD)
		__field(u32, index)
		__field(u32, status)
		__field(u32, length)
		__array(char, reason, HNSX_TRACE_WORD)
	),
	TP_fast_assign(
		strscpy(__entry->dev, dev ?: "", HNSX_TRACE_WORD);
		__entry->qpn = qpn;
		strscpy(__entry->queue, queue, HNSX_TRACE_WORD);
		__entry->index = index;
		__entry->status = status;
		__entry->length = length;
		strscpy(__entry->reason, reason, HNSX_TRACE_WORD);
	),
	TP_printk("dev=%s qpn=%u queue=%s index=%u status=%#x length=%u reason=%s",
		  __entry->dev, __entry->qpn, __entry->queue, __entry->index, __entry->status,
		  __entry->length, __entry->reason),
	hnsx_trace_begin, hnsx_trace_end
);

TRACE_EVENT_FN(hnsx_qp_failure,
	TP_PROTO(const char *dev, u32 qpn, const u8 *peer, const char *reason),
	TP_ARGS(dev, qpn, peer, reason),
	TP_STRUCT__entry(
		__array(char, dev, HNSX_TRACE_WORD)
		__field(u32, qpn)
		__array(u8, peer, 16)
		__array(char, reason, HNSX_TRACE_WORD)
	),
	TP_fast_assign(
		strscpy(__entry->dev, dev ?: "", HNSX_TRACE_WORD);
		__entry->qpn = qpn;
		memcpy(__entry->peer, peer, 16);
		strscpy(__entry->reason, reason, HNSX_TRACE_WORD);
	),
	TP_printk("dev=%s qpn=%u peer=%pI6c reason=%s", __entry->dev, __entry->qpn,
		  __entry->peer, __entry->reason),
	hnsx_trace_begin, hnsx_trace_end
);

DECLARE_EVENT_CLASS(hnsx_packet,
	TP_PROTO(const char *dev, u32 qpn, const u8 *peer, const char *operation, u32 dest_qpn,
		 u32 psn, u32 length, u32 syndrome),
	TP_ARGS(dev, qpn, peer, operation, dest_qpn, psn, length, syndrome),
	TP_STRUCT__entry(
		__array(char, dev, HNSX_TRACE_WORD)
		__field(u32, qpn)
		__array(u8, peer, 16)
		__array(char, operation, HNSX_TRACE_WORD)
		__field(u32, dest_qpn)
		__field(u32, psn)
		__field(u32, length)
		__field(u32, syndrome)
	),
	TP_fast_assign(
		strscpy(__entry->dev, dev ?: "", HNSX_TRACE_WORD);
		__entry->qpn = qpn;
		memcpy(__entry->peer, peer, 16);
		strscpy(__entry->operation, operation, HNSX_TRACE_WORD);
		__entry->dest_qpn = dest_qpn;
		__entry->psn = psn;
		__entry->length = length;
		__entry->syndrome = syndrome;
	),
	TP_printk("dev=%s qpn=%u peer=%pI6c operation=%s dest_qpn=%u psn=%u length=%u syndrome=%#x",
		  __entry->dev, __entry->qpn, __entry->peer, __entry->operation,
		  __entry->dest_qpn, __entry->psn, __entry->length, __entry->syndrome)
);

DEFINE_EVENT_FN(hnsx_packet, hnsx_tx,
	TP_PROTO(const char *dev, u32 qpn, const u8 *peer, const char *operation, u32 dest_qpn,
		 u32 psn, u32 length, u32 syndrome),
	TP_ARGS(dev, qpn, peer, operation, dest_qpn, psn, length, syndrome),
	hnsx_trace_begin, hnsx_trace_end
);

DEFINE_EVENT_FN(hnsx_packet, hnsx_rx,
	TP_PROTO(const char *dev, u32 qpn, const u8 *peer, const char *operation, u32 dest_qpn,
		 u32 psn, u32 length, u32 syndrome),
	TP_ARGS(dev, qpn, peer, operation, dest_qpn, psn, length, syndrome),
	hnsx_trace_begin, hnsx_trace_end
);

DEFINE_EVENT_FN(hnsx_packet, hnsx_local_copy,
	TP_PROTO(const char *dev, u32 qpn, const u8 *peer, const char *operation, u32 dest_qpn,
		 u32 psn, u32 length, u32 syndrome),
	TP_ARGS(dev, qpn, peer, operation, dest_qpn, psn, length, syndrome),
	hnsx_trace_begin, hnsx_trace_end
);

TRACE_EVENT_FN(hnsx_drop,
	TP_PROTO(const char *dev, u32 qpn, const u8 *peer, const char *cause, u32 packets),
	TP_ARGS(dev, qpn, peer, cause, packets),
	TP_STRUCT__entry(
		__array(char, dev, HNSX_TRACE_WORD)
		__field(u32, qpn)
		__array(u8, peer, 16)
		__array(char, cause, HNSX_TRACE_WORD)
		__field(u32, packets)
	),
	TP_fast_assign(
		strscpy(__entry->dev, dev ?: "", HNSX_TRACE_WORD);
		__entry->qpn = qpn;
		memcpy(__entry->peer, peer, 16);
		strscpy(__entry->cause, cause, HNSX_TRACE_WORD);
		__entry->packets = packets;
	),
	TP_printk("dev=%s qpn=%u peer=%pI6c cause=%s packets=%u", __entry->dev, __entry->qpn,
		  __entry->peer, __entry->cause, __entry->packets),
	hnsx_trace_begin, hnsx_trace_end
);

TRACE_EVENT_FN(hnsx_retransmit,
	TP_PROTO(const char *dev, u32 qpn, u32 psn, u32 packets),
	TP_ARGS(dev, qpn, psn, packets),
	TP_STRUCT__entry(
		__array(char, dev, HNSX_TRACE_WORD)
		__field(u32, qpn)
		__field(u32, psn)
		__field(u32, packets)
	),
	TP_fast_assign(
		strscpy(__entry->dev, dev ?: "", HNSX_TRACE_WORD);
		__entry->qpn = qpn;
		__entry->psn = psn;
		__entry->packets = packets;
	),
	TP_printk("dev=%s qpn=%u psn=%u packets=%u", __entry->dev, __entry->qpn, __entry->psn,
		  __entry->packets),
	hnsx_trace_begin, hnsx_trace_end
);

TRACE_EVENT_FN(hnsx_window,
	TP_PROTO(const char *dev, const u8 *peer, const char *cause, u64 bytes, u64 in_flight,
		 u64 rtt_ns),
	TP_ARGS(dev, peer, cause, bytes, in_flight, rtt_ns),
	TP_STRUCT__entry(
		__array(char, dev, HNSX_TRACE_WORD)
		__array(u8, peer, 16)
		__array(char, cause, HNSX_TRACE_WORD)
		__field(u64, bytes)
		__field(u64, in_flight)
		__field(u64, rtt_ns)
	),
	TP_fast_assign(
		strscpy(__entry->dev, dev ?: "", HNSX_TRACE_WORD);
		memcpy(__entry->peer, peer, 16);
		strscpy(__entry->cause, cause, HNSX_TRACE_WORD);
		__entry->bytes = bytes;
		__entry->in_flight = in_flight;
		__entry->rtt_ns = rtt_ns;
	),
	TP_printk("dev=%s peer=%pI6c cause=%s bytes=%llu in_flight=%llu rtt_ns=%llu",
		  __entry->dev, __entry->peer, __entry->cause, __entry->bytes,
		  __entry->in_flight, __entry->rtt_ns),
	hnsx_trace_begin, hnsx_trace_end
);

TRACE_EVENT_FN(hnsx_icmp,
	TP_PROTO(const char *dev, const u8 *peer, u32 dest_qpn, const char *reason, u32 mtu),
	TP_ARGS(dev, peer, dest_qpn, reason, mtu),
	TP_STRUCT__entry(
		__array(char, dev, HNSX_TRACE_WORD)
		__array(u8, peer, 16)
		__field(u32, dest_qpn)
		__array(char, reason, HNSX_TRACE_WORD)
		__field(u32, mtu)
	),
	TP_fast_assign(
		strscpy(__entry->dev, dev ?: "", HNSX_TRACE_WORD);
		memcpy(__entry->peer, peer, 16);
		__entry->dest_qpn = dest_qpn;
		strscpy(__entry->reason, reason, HNSX_TRACE_WORD);
		__entry->mtu = mtu;
	),
	TP_printk("dev=%s peer=%pI6c dest_qpn=%u reason=%s mtu=%u", __entry->dev, __entry->peer,
		  __entry->dest_qpn, __entry->reason, __entry->mtu),
	hnsx_trace_begin, hnsx_trace_end
);

#endif /* HNSX_OS_TRACE_EVENTS_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH os
#define TRACE_INCLUDE_FILE trace_events
#include <trace/define_trace.h>
