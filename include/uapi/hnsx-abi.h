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

#define HNSX_ABI_VERSION 2
/*
 * libhns claims a card by its PCI id, and a program that is linked with it asks it first. It
 * declines a version above INT_MAX.
 */
#define HNSX_ABI_VERSION_OF_CARDS (0x80000000U | HNSX_ABI_VERSION)

/* Outside enum rdma_driver_id, so that no stock provider claims the device. */
#define HNSX_DRIVER_ID 0x4801

/*
 * Doorbell slots. Stores to one word of RAM overwrite each other, so a device that lives in RAM
 * gives each send queue a word of its own. To ring slot number n, where
 * p = n / HNSX_SLOTS_PER_PAGE and i = n % HNSX_SLOTS_PER_PAGE:
 *
 *   1. store the doorbell word in slots[i] of page p;
 *   2. set bit i of that page's dirty[], then bit p of the root's dirty_pages[];
 *   3. if the root's awake is zero, call HNSX_IB_METHOD_SLOTS_WAKE.
 *
 * Each step is sequentially consistent with the next. The provider allocates the root and the
 * pages, each aligned to HNSX_SLOT_PAGE_SIZE, and zeroes a slot before its QP leaves RESET.
 */
#define HNSX_SLOT_PAGE_SIZE 4096
#define HNSX_SLOTS_PER_PAGE 504
#define HNSX_SLOT_PAGES 2112 /* enough for 2^20 QPs */

struct hnsx_slot_root {
	__u32 awake;
	/* Set once the device is gone and has let go of the context's memory. Slots or no slots. */
	__u32 device_lost;
	__u32 reserved[14];
	__aligned_u64 dirty_pages[HNSX_SLOT_PAGES / 64];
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
	 * On RC QPs without DCA, a short SEND may come in its receive WQE, or in its CQE, for the
	 * provider to scatter.
	 */
	HNSX_CONFIG_RQ_INLINE = 1 << 1,
	HNSX_CONFIG_CQE_INLINE = 1 << 2,
	/* The context has a pool for Dynamic Context Attachment. */
	HNSX_CONFIG_DCA = 1 << 3,
	/*
	 * Ring through slots, and arm CQs with REQ_NOTIFY_CQ. Without it, both are stores to the
	 * register page at mmap offset 0.
	 */
	HNSX_CONFIG_DOORBELL_SLOTS = 1 << 16,
};

enum hnsx_context_features {
	HNSX_FEATURE_LOCAL_INV = 1 << 0,
	/* ATTACH and DETACH take any of enum hnsx_dca_parts, not only the whole. */
	HNSX_FEATURE_DCA_PARTS = 1 << 1,
	HNSX_FEATURE_DCA = 1 << 2, /* whether or not this context asked for it */
	HNSX_FEATURE_ATOMICS = 1 << 3,
	HNSX_FEATURE_WIDE_ATOMICS = 1 << 4, /* on 16, 32 and 64 bytes */
	HNSX_FEATURE_WINDOWS = 1 << 5,
	HNSX_FEATURE_ATOMIC_WRITE = 1 << 6,
	HNSX_FEATURE_RESIZE_CQ = 1 << 7,
	/* RLIMIT_MEMLOCK binds the caller, which cannot tell that inside a user namespace. */
	HNSX_FEATURE_MEMLOCK_BINDS = 1 << 8,
	HNSX_FEATURE_FLUSH = 1 << 9,
	HNSX_FEATURE_RESIZE_SRQ = 1 << 10,
	HNSX_FEATURE_SEND_STATES = 1 << 11, /* SQD and SQE */
	HNSX_FEATURE_ZERO_BASED = 1 << 12,
	HNSX_FEATURE_REASONS = 1 << 13, /* a failed CQE says why */
};

enum hnsx_congestion {
	HNSX_CONGESTION_DCQCN,
	HNSX_CONGESTION_LDCP,
	HNSX_CONGESTION_HC3,
	HNSX_CONGESTION_DIP,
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
	__u8 congest_type; /* a bit for each enum hnsx_congestion that a QP may ask for */
	__u8 reserved0[7];
	__u32 features; /* enum hnsx_context_features */
	__u32 revision; /* 0x21: hip08, 0x30: hip09 */
	__u32 importer; /* from HNSX_IB_METHOD_IMPORT_OPEN; otherwise 0 */
	__u32 default_congestion; /* of connected QPs, unless congest_type is 0 */
};

struct hnsx_ib_query_device_resp {
	__aligned_u64 clock; /* in the ticks of completion timestamps; 0 without those */
	__u32 link_speed; /* Mb/s */
	__u32 reserved;
};

struct hnsx_ib_alloc_pd_resp {
	__u32 pdn;
};

struct hnsx_ib_create_cq {
	__aligned_u64 buf_addr;
	__aligned_u64 db_addr; /* the consumer index record */
	__u32 cqe_size;
	__u32 importer;
};

enum hnsx_cq_cap_flags {
	HNSX_CQ_CAP_RECORD_DB = 1 << 0,
};

struct hnsx_ib_create_cq_resp {
	__aligned_u64 cqn;
	__aligned_u64 cap_flags;
};

/*
 * The device goes on in the new ring with the same indices, and leaves room for the unpolled
 * entries, which the provider moves. The size in the core's request is the new depth.
 */
struct hnsx_ib_resize_cq {
	__aligned_u64 buf_addr;
};

enum hnsx_srq_cap_flags {
	HNSX_SRQ_CAP_RECORD_DB = 1 << 0,
};

struct hnsx_ib_create_srq {
	__aligned_u64 buf_addr;
	__aligned_u64 db_addr; /* the producer index record */
	__aligned_u64 que_addr; /* the index ring */
	__u32 req_cap_flags;
	__u32 importer;
};

struct hnsx_ib_create_srq_resp {
	__u32 srqn;
	__u32 cap_flags;
};

/*
 * With IB_SRQ_MAX_WR, which is the new depth. The device goes on in the new rings with the same
 * indices and slots, so the provider has copied the old ones into them.
 */
struct hnsx_ib_resize_srq {
	__aligned_u64 buf_addr;
	__aligned_u64 que_addr;
};

enum hnsx_create_qp_mask {
	HNSX_CREATE_QP_MASK_CONGESTION = 1 << 0,
};

struct hnsx_ib_create_qp {
	__aligned_u64 buf_addr; /* 0: an RC QP that takes its pages from the DCA pool */
	__aligned_u64 db_addr; /* the RQ's producer index record */
	__u8 log_sq_bb_count;
	__u8 log_sq_stride;
	__u8 sq_no_prefetch;
	__u8 reserved[5];
	__aligned_u64 sdb_addr; /* the SQ's record, which the driver reads to flush */
	__aligned_u64 comp_mask; /* enum hnsx_create_qp_mask */
	__aligned_u64 create_flags;
	__aligned_u64 cong_type_flags; /* enum hnsx_congestion */
	/* With HNSX_CONFIG_DOORBELL_SLOTS: a free slot number, and the page that holds it. */
	__aligned_u64 slot_page_addr;
	__u32 slot;
	__u32 importer;
};

enum hnsx_qp_cap_flags {
	HNSX_QP_CAP_RQ_RECORD_DB = 1 << 0,
	HNSX_QP_CAP_SQ_RECORD_DB = 1 << 1,
	HNSX_QP_CAP_OWNER_DB = 1 << 2,
	HNSX_QP_CAP_DYNAMIC_CTX_ATTACH = 1 << 4,
	HNSX_QP_CAP_DIRECT_WQE = 1 << 5,
	HNSX_QP_CAP_DYNAMIC_CTX_DETACH = 1 << 6, /* while it runs, and not only in RESET or ERR */
};

struct hnsx_ib_create_qp_resp {
	__aligned_u64 cap_flags;
	/* The offset of a page that takes the QP's direct WQEs, and its send doorbells too. */
	__aligned_u64 dwqe_mmap_key;
};

/* Only with IB_QP_AV. */
struct hnsx_ib_modify_qp_resp {
	__u8 tc_mode;
	__u8 priority; /* the service level to send with */
	__u8 reserved[6];
};

struct hnsx_ib_create_ah_resp {
	__u8 dmac[6];
	__u8 priority; /* the service level to send with */
	__u8 tc_mode;
};

enum hnsx_ib_objects {
	HNSX_IB_OBJECT_DCA_MEM = 0x1000,
	HNSX_IB_OBJECT_IMPORT,
	HNSX_IB_OBJECT_FAILURES,
	HNSX_IB_OBJECT_SLOTS,
};

/* Has the device look at the caller's doorbell slots. It fails only if the device has gone. */
enum hnsx_ib_slots_methods {
	HNSX_IB_METHOD_SLOTS_WAKE = 0x1000,
};

enum hnsx_ib_slots_wake_attrs {
	HNSX_IB_ATTR_SLOTS_WAKE_IMPORTER = 0x1000, /* __u32; optional */
};

/*
 * A process that imports a context shares its PDs and regions, but needs doorbells, records and a
 * DCA pool of its own. OPEN makes those, from the structures of alloc_ucontext in UHW_IN and UHW_OUT.
 * The importer then gives its number with each queue and chunk that it creates.
 */
enum hnsx_ib_import_methods {
	HNSX_IB_METHOD_IMPORT_OPEN = 0x1000,
	HNSX_IB_METHOD_IMPORT_CLOSE,
	HNSX_IB_METHOD_IMPORT_PD,
};

enum hnsx_ib_import_close_attrs {
	HNSX_IB_ATTR_IMPORT_CLOSE_IMPORTER = 0x1000, /* __u32 */
};

enum hnsx_ib_import_pd_attrs {
	HNSX_IB_ATTR_IMPORT_PD_HANDLE = 0x1000,
	HNSX_IB_ATTR_IMPORT_PD_OUT_PDN, /* __u32 */
};

/*
 * Dynamic Context Attachment. The provider registers chunks of its memory as a pool, and the
 * driver lends their 4 KiB pages to QPs. Pages move only when the provider asks.
 *
 * Attributes are mandatory __u32 inputs unless noted.
 */
enum hnsx_ib_dca_mem_methods {
	HNSX_IB_METHOD_DCA_MEM_REG = 0x1000,
	HNSX_IB_METHOD_DCA_MEM_DEREG,
	HNSX_IB_METHOD_DCA_MEM_SHRINK,
	HNSX_IB_METHOD_DCA_MEM_ATTACH,
	HNSX_IB_METHOD_DCA_MEM_DETACH,
	HNSX_IB_METHOD_DCA_MEM_QUERY,
};

/* Pins whole system pages, one at least. */
enum hnsx_ib_dca_mem_reg_attrs {
	HNSX_IB_ATTR_DCA_MEM_REG_HANDLE = 0x1000,
	HNSX_IB_ATTR_DCA_MEM_REG_LEN,
	HNSX_IB_ATTR_DCA_MEM_REG_ADDR, /* __u64 */
	HNSX_IB_ATTR_DCA_MEM_REG_KEY, /* __u64: the provider's own name for the chunk */
	HNSX_IB_ATTR_DCA_MEM_REG_IMPORTER, /* optional */
};

/* Fails with EBUSY while a QP has a page of the chunk. */
enum hnsx_ib_dca_mem_dereg_attrs {
	HNSX_IB_ATTR_DCA_MEM_DEREG_HANDLE = 0x1000,
};

/* Stops lending from one unused chunk, if that leaves RESERVED_SIZE bytes in the pool. */
enum hnsx_ib_dca_mem_shrink_attrs {
	HNSX_IB_ATTR_DCA_MEM_SHRINK_HANDLE = 0x1000, /* any chunk's */
	HNSX_IB_ATTR_DCA_MEM_SHRINK_RESERVED_SIZE, /* __u64 */
	HNSX_IB_ATTR_DCA_MEM_SHRINK_OUT_FREE_KEY, /* __u64 */
	HNSX_IB_ATTR_DCA_MEM_SHRINK_OUT_FREE_MEMS, /* 1 if FREE_KEY names such a chunk, or 0 */
};

enum hnsx_dca_parts {
	HNSX_DCA_SEND = 1 << 0, /* the SQ and the extended SGEs */
	HNSX_DCA_RECEIVE = 1 << 1,
	HNSX_DCA_WHOLE = HNSX_DCA_SEND | HNSX_DCA_RECEIVE,
};

enum hnsx_dca_attach_flags {
	HNSX_DCA_ATTACH_NEW_BUFFER = 1 << 0,
};

/* The offsets are those of each ring's head, in bytes from the start of that ring. */
enum hnsx_ib_dca_mem_attach_attrs {
	HNSX_IB_ATTR_DCA_MEM_ATTACH_HANDLE = 0x1000, /* the QP's */
	HNSX_IB_ATTR_DCA_MEM_ATTACH_SQ_OFFSET,
	HNSX_IB_ATTR_DCA_MEM_ATTACH_SGE_OFFSET,
	HNSX_IB_ATTR_DCA_MEM_ATTACH_RQ_OFFSET,
	HNSX_IB_ATTR_DCA_MEM_ATTACH_OUT_ALLOC_FLAGS, /* enum hnsx_dca_attach_flags */
	HNSX_IB_ATTR_DCA_MEM_ATTACH_OUT_ALLOC_PAGES, /* 0: the pool is short */
	HNSX_IB_ATTR_DCA_MEM_ATTACH_PARTS, /* optional; the whole by default */
};

/* Fails with EBUSY unless the device has finished with all that was posted. */
enum hnsx_ib_dca_mem_detach_attrs {
	HNSX_IB_ATTR_DCA_MEM_DETACH_HANDLE = 0x1000, /* the QP's */
	HNSX_IB_ATTR_DCA_MEM_DETACH_SQ_INDEX, /* the producer index, all 16 bits of it */
	HNSX_IB_ATTR_DCA_MEM_DETACH_PARTS, /* optional; the whole by default */
};

/* Where a page of the QP's buffer is, and how many from it on are consecutive in that chunk. */
enum hnsx_ib_dca_mem_query_attrs {
	HNSX_IB_ATTR_DCA_MEM_QUERY_HANDLE = 0x1000, /* the QP's */
	HNSX_IB_ATTR_DCA_MEM_QUERY_PAGE_INDEX,
	HNSX_IB_ATTR_DCA_MEM_QUERY_OUT_KEY, /* __u64 */
	HNSX_IB_ATTR_DCA_MEM_QUERY_OUT_OFFSET, /* in bytes */
	HNSX_IB_ATTR_DCA_MEM_QUERY_OUT_PAGE_COUNT,
};

/* What has gone wrong lately on the device, as hnsxdv_query_failures(3) describes it. */
enum hnsx_ib_failures_methods {
	HNSX_IB_METHOD_FAILURES_QUERY = 0x1000,
};

enum hnsx_ib_failures_query_attrs {
	HNSX_IB_ATTR_FAILURES_QUERY_OUT_LIST = 0x1000, /* HNSX_MAX_FAILURES of them, in no order */
	HNSX_IB_ATTR_FAILURES_QUERY_OUT_COUNT, /* __u32: how many are in use */
};

#define HNSX_MAX_FAILURES 129
#define HNSX_VENDOR_ERR_MEMLOCK 0x104

enum hnsx_failure_kind {
	HNSX_FAILURE_OF_QP,
	HNSX_FAILURE_RECURRING,
	HNSX_FAILURE_TO_PIN,
};

struct hnsx_ib_failure {
	__aligned_u64 age_ns;
	__aligned_u64 duration_ns;
	__u8 peer[16];
	__u32 kind;
	__u32 vendor_err;
	__u32 qpn;
	__u32 remote_qpn;
	__u32 count;
	__u32 uid;
	char command[16];
};

#endif /* HNSX_ABI_H */
