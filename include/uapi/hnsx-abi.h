/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * What the hnsx driver and its provider exchange.
 *
 * Each structure begins with the layout of its namesake in the kernel's hns-abi.h and only grows
 * at the end. Reserved fields must be zero. Addresses are in the caller's address space.
 */
#ifndef HNSX_ABI_H
#define HNSX_ABI_H

#include <linux/types.h>

#define HNSX_ABI_VERSION 1

/* Outside enum rdma_driver_id, so that no stock provider claims the device. */
#define HNSX_DRIVER_ID 0x4801

/*
 * Doorbell slots. Stores to one word of RAM overwrite each other, so a device that lives in RAM
 * gives each send queue a word of its own. To ring slot number n, where
 * p = n / HNSX_SLOTS_PER_PAGE and i = n % HNSX_SLOTS_PER_PAGE:
 *
 *   1. store the doorbell word in slots[i] of page p;
 *   2. set bit i of that page's dirty[], then bit p of the root's dirty_pages[];
 *   3. if the root's awake is zero, send an empty POST_SEND on the QP.
 *
 * Each step is sequentially consistent with the next. The provider allocates the root and the
 * pages, each aligned to HNSX_SLOT_PAGE_SIZE, and zeroes a slot before its QP leaves RESET.
 */
#define HNSX_SLOT_PAGE_SIZE 4096
#define HNSX_SLOTS_PER_PAGE 504
#define HNSX_SLOT_PAGES 512

struct hnsx_slot_root {
	__u32 awake;
	__u32 reserved[15];
	__aligned_u64 dirty_pages[8];
};

struct hnsx_slot_page {
	__aligned_u64 dirty[8];
	__aligned_u64 slots[HNSX_SLOTS_PER_PAGE];
};

/* The provider offers these in its request; the answer holds those that are in force. */
enum hnsx_context_config {
	/* Required: the extended SGE ring is sized for inline data too. */
	HNSX_CONFIG_EXSGE = 1 << 0,
	/*
	 * Ring through slots, and arm CQs with REQ_NOTIFY_CQ. Without it, both are stores to the
	 * register page at mmap offset 0.
	 */
	HNSX_CONFIG_DOORBELL_SLOTS = 1 << 16,
};

enum hnsx_context_features {
	HNSX_FEATURE_LOCAL_INV = 1 << 0,
};

struct hnsx_ib_alloc_ucontext {
	__u32 config;
	__u32 reserved;
	__aligned_u64 slot_root_addr;
};

struct hnsx_ib_alloc_ucontext_resp {
	__u32 qp_tab_size;
	__u32 cqe_size;
	__u32 srq_tab_size;
	__u32 reserved;
	__u32 config;
	__u32 max_inline_data;
	__u8 congest_type;
	__u8 reserved0[7];
	__u32 features; /* enum hnsx_context_features */
	__u32 revision; /* 0x21: hip08, 0x30: hip09 */
};

struct hnsx_ib_alloc_pd_resp {
	__u32 pdn;
};

struct hnsx_ib_create_cq {
	__aligned_u64 buf_addr;
	__aligned_u64 db_addr; /* the consumer index record */
	__u32 cqe_size;
	__u32 reserved;
};

enum hnsx_cq_cap_flags {
	HNSX_CQ_CAP_RECORD_DB = 1 << 0,
};

struct hnsx_ib_create_cq_resp {
	__aligned_u64 cqn;
	__aligned_u64 cap_flags;
};

enum hnsx_srq_cap_flags {
	HNSX_SRQ_CAP_RECORD_DB = 1 << 0,
};

struct hnsx_ib_create_srq {
	__aligned_u64 buf_addr;
	__aligned_u64 db_addr; /* the producer index record */
	__aligned_u64 que_addr; /* the index ring */
	__u32 req_cap_flags;
	__u32 reserved;
};

struct hnsx_ib_create_srq_resp {
	__u32 srqn;
	__u32 cap_flags;
};

struct hnsx_ib_create_qp {
	__aligned_u64 buf_addr;
	__aligned_u64 db_addr; /* the RQ's producer index record */
	__u8 log_sq_bb_count;
	__u8 log_sq_stride;
	__u8 sq_no_prefetch;
	__u8 reserved[5];
	__aligned_u64 sdb_addr; /* the SQ's record, which the driver reads to flush */
	__aligned_u64 comp_mask;
	__aligned_u64 create_flags;
	__aligned_u64 cong_type_flags;
	/* With HNSX_CONFIG_DOORBELL_SLOTS: a free slot number, and the page that holds it. */
	__aligned_u64 slot_page_addr;
	__u32 slot;
	__u32 reserved1;
};

enum hnsx_qp_cap_flags {
	HNSX_QP_CAP_RQ_RECORD_DB = 1 << 0,
	HNSX_QP_CAP_SQ_RECORD_DB = 1 << 1,
	HNSX_QP_CAP_OWNER_DB = 1 << 2,
};

struct hnsx_ib_create_qp_resp {
	__aligned_u64 cap_flags;
	__aligned_u64 dwqe_mmap_key;
};

struct hnsx_ib_create_ah_resp {
	__u8 dmac[6];
	__u8 priority;
	__u8 tc_mode;
};

#endif /* HNSX_ABI_H */
