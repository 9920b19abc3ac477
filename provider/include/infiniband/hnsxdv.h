/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Direct verbs for hnsx devices; see hnsxdv(7). Link with -lhnsx. */
#ifndef INFINIBAND_HNSXDV_H
#define INFINIBAND_HNSXDV_H

#include <infiniband/verbs.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

bool hnsxdv_is_supported(struct ibv_device *device);

enum hnsxdv_context_flags {
	HNSXDV_CONTEXT_FLAGS_DCA = 1 << 0, /* the context has a DCA pool */
};

enum hnsxdv_context_mask {
	HNSXDV_CONTEXT_MASK_DCA_UNIT_SIZE = 1 << 0,
	HNSXDV_CONTEXT_MASK_DCA_MAX_SIZE = 1 << 1,
	HNSXDV_CONTEXT_MASK_DCA_MIN_SIZE = 1 << 2,
};

struct hnsxdv_context_attr {
	uint64_t flags; /* enum hnsxdv_context_flags */
	uint64_t comp_mask; /* enum hnsxdv_context_mask: which of the fields below are set */
	uint64_t dca_unit_size;
	uint64_t dca_max_size;
	uint64_t dca_min_size;
};

struct ibv_context *hnsxdv_open_device(struct ibv_device *device,
				       const struct hnsxdv_context_attr *attr);

enum hnsxdv_qp_create_flags {
	HNSXDV_QP_CREATE_ENABLE_DCA_MODE = 1 << 0,
};

enum hnsxdv_congestion {
	HNSXDV_CONGESTION_DCQCN = 1 << 0,
	HNSXDV_CONGESTION_LDCP = 1 << 1,
	HNSXDV_CONGESTION_HC3 = 1 << 2,
	HNSXDV_CONGESTION_DIP = 1 << 3,
};

enum hnsxdv_qp_init_attr_mask {
	HNSXDV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS = 1 << 0,
	HNSXDV_QP_INIT_ATTR_MASK_CONGESTION = 1 << 1,
};

struct hnsxdv_qp_init_attr {
	uint64_t comp_mask; /* enum hnsxdv_qp_init_attr_mask */
	uint64_t create_flags; /* enum hnsxdv_qp_create_flags */
	uint64_t congestion; /* one of enum hnsxdv_congestion */
};

struct ibv_qp *hnsxdv_create_qp(struct ibv_context *context, struct ibv_qp_init_attr_ex *qp_attr,
				const struct hnsxdv_qp_init_attr *hnsx_attr);

/* The resource_type that a parent domain's allocator is called with. */
#define HNSXDV_RES_TYPE_QP (0x4801ULL << 32 | 1)
#define HNSXDV_RES_TYPE_CQ (0x4801ULL << 32 | 2)
#define HNSXDV_RES_TYPE_SRQ (0x4801ULL << 32 | 3)

enum hnsxdv_device_flags {
	HNSXDV_DEVICE_FLAGS_DCA = 1 << 0,
};

enum hnsxdv_device_mask {
	HNSXDV_DEVICE_MASK_CONGESTION = 1 << 0,
};

struct hnsxdv_device_attr {
	uint64_t
		comp_mask; /* enum hnsxdv_device_mask: the fields to fill in, then those that were */
	uint64_t flags; /* enum hnsxdv_device_flags */
	uint64_t atomic_widths; /* in bytes, each a power of two, ORed together */
	/* With HNSXDV_DEVICE_MASK_CONGESTION. Both are 0 where a QP has no choice. */
	uint64_t congestion_algorithms; /* enum hnsxdv_congestion */
	uint64_t default_congestion;
};

int hnsxdv_query_device(struct ibv_context *context, struct hnsxdv_device_attr *attr);

/* The vendor_err of a failed completion, in words. Never NULL. */
const char *hnsxdv_strerror(uint32_t vendor_err);

enum hnsxdv_failure_kind {
	HNSXDV_FAILURE_OF_QP, /* the QP, or its send queue, has failed */
	HNSXDV_FAILURE_RECURRING, /* packets were dropped or put off, and the QP goes on */
	HNSXDV_FAILURE_TO_PIN, /* the memlock limit has refused a program */
};

struct hnsxdv_failure {
	uint64_t age_ns; /* since it last happened */
	uint64_t duration_ns; /* from the first time to the last */
	union ibv_gid peer; /* all zero if there is none */
	uint32_t kind; /* enum hnsxdv_failure_kind */
	uint32_t vendor_err;
	uint32_t qp_num;
	uint32_t remote_qp_num; /* 0 if it is not known */
	uint32_t count;
	/* With HNSXDV_FAILURE_TO_PIN. */
	uint32_t uid;
	char command[16];
};

/* The newest first. *count is the room on the way in, and how much of it is used on the way out. */
int hnsxdv_query_failures(struct ibv_context *context, struct hnsxdv_failure *failures,
			  size_t *count);

/* Between ibv_wr_start and ibv_wr_complete. Follow each with ibv_wr_set_sge, of the same width. */
void hnsxdv_wr_atomic_fetch_add(struct ibv_qp_ex *qp, uint32_t rkey, uint64_t remote_addr,
				const void *add, size_t width);
void hnsxdv_wr_atomic_cmp_swp(struct ibv_qp_ex *qp, uint32_t rkey, uint64_t remote_addr,
			      const void *compare, const void *swap, size_t width);

#ifdef __cplusplus
}
#endif

#endif /* INFINIBAND_HNSXDV_H */
