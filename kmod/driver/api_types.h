/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The values that pass between the verbs glue and the driver. */
#ifndef HNSX_DRIVER_API_TYPES_H
#define HNSX_DRIVER_API_TYPES_H

#include "os/types.h"

struct hnsx_cq;
struct hnsx_mr;
struct hnsx_pd;
struct hnsx_srq;
struct hnsx_xrcd;

/* These three enumerations have the numbers of their ib_ namesakes, as the glue asserts. */
enum hnsx_access {
	HNSX_ACCESS_LOCAL_WRITE = 1 << 0,
	HNSX_ACCESS_REMOTE_WRITE = 1 << 1,
	HNSX_ACCESS_REMOTE_READ = 1 << 2,
	HNSX_ACCESS_REMOTE_ATOMIC = 1 << 3,
	HNSX_ACCESS_MW_BIND = 1 << 4,
	HNSX_ACCESS_ZERO_BASED = 1 << 5,
	HNSX_ACCESS_ON_DEMAND = 1 << 6,
	HNSX_ACCESS_FLUSH_GLOBAL = 1 << 8,
};

enum hnsx_qp_attr_mask {
	HNSX_QP_STATE = 1 << 0,
	HNSX_QP_EN_SQD_ASYNC_NOTIFY = 1 << 2,
	HNSX_QP_ACCESS_FLAGS = 1 << 3,
	HNSX_QP_QKEY = 1 << 6,
	HNSX_QP_AV = 1 << 7,
	HNSX_QP_PATH_MTU = 1 << 8,
	HNSX_QP_TIMEOUT = 1 << 9,
	HNSX_QP_RETRY_CNT = 1 << 10,
	HNSX_QP_RNR_RETRY = 1 << 11,
	HNSX_QP_RQ_PSN = 1 << 12,
	HNSX_QP_MAX_QP_RD_ATOMIC = 1 << 13,
	HNSX_QP_MIN_RNR_TIMER = 1 << 15,
	HNSX_QP_SQ_PSN = 1 << 16,
	HNSX_QP_MAX_DEST_RD_ATOMIC = 1 << 17,
	HNSX_QP_DEST_QPN = 1 << 20,
};

enum hnsx_wr_opcode {
	HNSX_WR_RDMA_WRITE = 0,
	HNSX_WR_RDMA_WRITE_WITH_IMM = 1,
	HNSX_WR_SEND = 2,
	HNSX_WR_SEND_WITH_IMM = 3,
	HNSX_WR_RDMA_READ = 4,
	HNSX_WR_ATOMIC_CMP_AND_SWP = 5,
	HNSX_WR_ATOMIC_FETCH_AND_ADD = 6,
	HNSX_WR_LOCAL_INV = 7,
	HNSX_WR_SEND_WITH_INV = 9,
	HNSX_WR_REG_MR = 0x20,
	HNSX_WR_REG_MR_INTEGRITY = 0x21,
};

/* The name says what kind of object the event is about. */
enum hnsx_event {
	HNSX_EVENT_CQ_COMPLETION,
	HNSX_EVENT_CQ_ERROR,
	HNSX_EVENT_QP_ESTABLISHED,
	HNSX_EVENT_QP_DRAINED,
	HNSX_EVENT_QP_FATAL,
	HNSX_EVENT_QP_INVALID_REQUEST,
	HNSX_EVENT_QP_ACCESS_ERROR,
	HNSX_EVENT_QP_LAST_WQE,
	HNSX_EVENT_SRQ_LIMIT,
	HNSX_EVENT_SRQ_ERROR,
	HNSX_EVENT_DEVICE_FATAL,
};

struct hnsx_device_info {
	u64 max_mr_size;
	u64 page_sizes;
	u32 vendor_id;
	u32 hardware_version;
	u32 firmware_version;
	u32 max_qp;
	u32 max_qp_wr;
	u32 max_send_sge;
	u32 max_recv_sge;
	u32 max_rd_atomic;
	u32 max_message_size;
	u32 max_cq;
	u32 max_cqe;
	u32 max_mr;
	u32 max_windows;
	u32 max_fast_reg_pages;
	u32 max_pi_extents; /* 0: no protection information */
	u32 max_pd;
	u32 max_srq;
	u32 max_srq_wr;
	u32 max_srq_sge;
	u32 max_groups; /* of multicast */
	u32 max_qps_per_group;
	u32 max_cq_period; /* of moderation, in microseconds */
	u32 clock_khz; /* 0: no timestamps */
	u32 gids;
	u32 completion_vectors;
	u32 counters;
	u8 max_mtu; /* enum ib_mtu */
	u8 ack_delay;
	bool atomics;
	bool roce_v1;
	bool doorbell_slots;
	bool host_network; /* packets take the netdev, routes and firewall of their address */
	bool dca;
	bool xrc;
	bool reregistration;
	bool resizable_cqs;
	bool resizable_srqs;
	bool on_demand_paging;
	bool dmabuf;
	bool flush;
	bool counts_packets; /* the first four of enum hnsx_traffic */
	bool counter_sets; /* and all the rest of that */
};

/* Of all that has passed the port. Bytes are counted from the IP header on. */
enum hnsx_traffic {
	HNSX_TX_PACKETS,
	HNSX_RX_PACKETS,
	HNSX_TX_DISCARDS,
	HNSX_RX_ERRORS,
	HNSX_RX_DISCARDS,
	HNSX_TX_BYTES,
	HNSX_RX_BYTES,
	HNSX_TX_UNICAST,
	HNSX_RX_UNICAST,
	HNSX_TX_MULTICAST,
	HNSX_RX_MULTICAST,
};

/* What a QP is doing now. Its names are constants. */
struct hnsx_qp_status {
	u8 peer[16];
	u32 path_mtu; /* in bytes; 0 unless it is connected, and then there is no peer either */
	const char *dca;
	bool stash;

	const char *last_error; /* NULL if the device does not tell */
	const char *held_up_by; /* NULL if nothing is known to */
	u32 window; /* if 0, the rest is not known */
	u32 round_trip_us;
	u32 in_flight;
	u32 retransmissions;
};

/* Of a congestion algorithm. */
struct hnsx_parameter {
	const char *name;
	u32 least;
	u32 most;
};

#define HNSX_NO_VLAN 0xffff

struct hnsx_gid_entry {
	u8 gid[16];
	u8 mac[6];
	u16 vlan;
	bool roce_v1;
	u32 ifindex;
	u64 netns; /* the cookie */
};

struct hnsx_path {
	u8 dgid[16];
	u8 dmac[6];
	u16 vlan;
	u32 flow_label;
	u8 sgid_index;
	u8 hop_limit;
	u8 traffic_class;
	u8 service_level;
	bool roce_v1;
	bool loopback; /* it stays inside the device, and has only a service level */
};

enum hnsx_qp_type {
	HNSX_QPT_RC,
	HNSX_QPT_UC,
	HNSX_QPT_UD,
	HNSX_QPT_XRC_INITIATOR,
	HNSX_QPT_XRC_TARGET, /* it has no queues, and is the kernel's, since processes share it */
	HNSX_QPT_GSI
};

struct hnsx_qp_sizes {
	u32 max_send_wr;
	u32 max_recv_wr;
	u32 max_send_sge;
	u32 max_recv_sge;
	u32 max_inline_data;
};

struct hnsx_qp_init {
	enum hnsx_qp_type type;
	struct hnsx_pd *pd; /* an XRC target has an @xrcd in its place */
	struct hnsx_xrcd *xrcd;
	struct hnsx_cq *send_cq; /* NULL for an XRC target */
	struct hnsx_cq *recv_cq; /* NULL for either end of XRC */
	struct hnsx_srq *srq; /* or NULL */
	struct hnsx_qp_sizes sizes; /* asked for, then granted */
	bool signal_all;
	bool integrity; /* it may register integrity regions */
	u64 netns; /* unless 0, the cookie of the only namespace whose addresses it may use */
	void *owner;
};

struct hnsx_qp_attr {
	u32 mask; /* enum hnsx_qp_attr_mask */
	u32 access;
	u32 qkey;
	u32 rq_psn;
	u32 sq_psn;
	u32 dest_qpn;
	u32 path_mtu; /* enum ib_mtu */
	struct hnsx_path path;
	u8 state; /* enum ib_qp_state */
	u8 timeout;
	u8 retry_cnt;
	u8 rnr_retry;
	u8 min_rnr_timer;
	u8 max_rd_atomic;
	u8 max_dest_rd_atomic;
	bool sq_draining;
	bool notify_drained;
};

struct hnsx_srq_init {
	struct hnsx_pd *pd;
	struct hnsx_xrcd *xrcd; /* NULL, like @cq, unless it is an XRC SRQ */
	struct hnsx_cq *cq;
	u32 max_wr; /* asked for, then granted */
	u32 max_sge; /* likewise */
	void *owner;
};

/*
 * A range of the calling process's memory, or of a dma-buf, and the address by which the device
 * knows it. On demand, a length of U64_MAX from 0 is all of the process.
 */
struct hnsx_user_range {
	u64 address;
	u64 length;
	u64 iova;
	bool in_dmabuf;
	int fd;
};

struct hnsx_cq_init {
	u32 entries; /* asked for, then granted */
	u32 vector;
	bool timestamps;
	bool ignore_overrun;
	void *owner;
};

/* Laid out as struct ib_sge. */
struct hnsx_sge {
	u64 addr;
	u32 length;
	u32 lkey;
};

struct hnsx_recv_request {
	u64 wr_id;
	const struct hnsx_sge *sges;
	u32 sge_count;
};

/* These stand for struct ib_sig_domain, ib_sig_attrs and ib_sig_err. */
struct hnsx_pi_domain {
	bool has_tuples;
	bool ip_guard;
	bool ref_remap;
	bool app_escape;
	bool ref_escape;
	u16 block_size;
	u16 guard_seed;
	u16 app_tag;
	u16 app_mask;
	u32 ref_tag;
};

struct hnsx_signature {
	struct hnsx_pi_domain memory;
	struct hnsx_pi_domain wire;
	u8 check_mask;
};

enum hnsx_pi_error_type {
	HNSX_PI_BAD_GUARD,
	HNSX_PI_BAD_REFTAG,
	HNSX_PI_BAD_APPTAG
};

struct hnsx_pi_error {
	u64 offset;
	u32 type; /* enum hnsx_pi_error_type */
	u32 key;
	u32 expected;
	u32 actual;
};

enum hnsx_pi_list {
	HNSX_PI_DATA,
	HNSX_PI_TUPLES
};

/* The opcode, and the type of the QP, say which of the later fields are set. */
struct hnsx_send_request {
	u64 wr_id;
	const struct hnsx_sge *sges;
	u32 sge_count;
	u32 opcode; /* enum hnsx_wr_opcode, or one that is refused */
	u32 flags; /* enum ib_send_flags */
	u32 immediate; /* in network byte order */
	u32 invalidate_key;

	u32 key; /* remote, or the new one of a fast registration */
	u64 address; /* likewise */
	u64 compare_add;
	u64 swap;

	const struct hnsx_mr *mr;
	u64 length;
	u32 access;
	struct hnsx_signature signature;

	u32 remote_qpn;
	u32 remote_qkey;
	const struct hnsx_path *path;
};

enum hnsx_wc_flags {
	HNSX_WC_REGISTRATION = 1 << 0, /* in place of an opcode */
	HNSX_WC_IMMEDIATE = 1 << 1,
	HNSX_WC_INVALIDATED = 1 << 2,
	HNSX_WC_GRH = 1 << 3,
	HNSX_WC_VLAN = 1 << 4,
	HNSX_WC_GID = 1 << 5, /* only to be trusted with host_network */
};

enum hnsx_network {
	HNSX_NETWORK_ROCE_V1,
	HNSX_NETWORK_IPV4,
	HNSX_NETWORK_IPV6
};

struct hnsx_wc {
	u64 wr_id;
	void *qp_owner;
	u32 byte_len;
	u32 immediate_or_key; /* the former in network byte order */
	u32 source_qpn;
	u16 vlan;
	u8 gid_index; /* that a datagram came to */
	u8 status; /* enum ib_wc_status */
	u8 opcode; /* enum ib_wc_opcode */
	u8 flags; /* enum hnsx_wc_flags */
	u8 network; /* enum hnsx_network, with HNSX_WC_GRH */
	u8 service_level;
	u16 vendor_error;
};

/* These three hold the attributes of the DCA methods, which hnsx-abi.h describes. */
struct hnsx_dca_request {
	u32 parts;
	u32 sq_offset;
	u32 sge_offset;
	u32 rq_offset;
};

struct hnsx_dca_attached {
	u32 flags;
	u32 pages;
};

struct hnsx_dca_run {
	u64 key;
	u32 offset;
	u32 pages;
};

enum hnsx_context_kind {
	HNSX_QPC,
	HNSX_CQC,
	HNSX_SRQC,
	HNSX_MPT
};

#define HNSX_MAX_CONTEXT_SIZE 512

#endif /* HNSX_DRIVER_API_TYPES_H */
