/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A kernel consumer of verbs, which holds both ends of a link and checks all that moves. */
#ifndef HNSX_CLIENT_CLIENT_H
#define HNSX_CLIENT_CLIENT_H

#include <linux/sizes.h>
#include <rdma/ib_verbs.h>

#include "card/access.h"

#define MEMORY_SIZE SZ_32K
#define MAX_SGES 6
#define QKEY 0x1234abcd
#define WR_ID 0x123456789a
#define FULL_ACCESS                                                               \
	(IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_READ | \
	 IB_ACCESS_REMOTE_ATOMIC)

/* Each of these gives 0, or logs the line and gives an error. */
#define expect(condition) client_check((condition) ? 0 : -EBADMSG, #condition, __FILE__, __LINE__)
#define call(function) client_check((function), #function, __FILE__, __LINE__)
#define create(pointer, function)                                                     \
	({                                                                            \
		void *object = (function);                                            \
		(pointer) = IS_ERR(object) ? NULL : object;                           \
		client_check(PTR_ERR_OR_ZERO(object), #function, __FILE__, __LINE__); \
	})
int client_check(int err, const char *what, const char *file, int line);

struct end {
	struct ib_device *device;
	const struct ib_gid_attr *gid;
	struct end *peer;
	struct ib_pd *pd;
	struct ib_mr *mr; /* of all memory, by DMA address */
	u8 *memory;
	dma_addr_t dma;
	struct ib_cq *cq;
	struct completion interrupt;
	struct ib_srq *srq;
	struct ib_qp *qp;
	u32 max_inline; /* as granted */
	struct ib_ah *ah;
	struct ib_mr *fast_mr;
};

struct shape {
	enum ib_qp_type type;
	u32 depth;
	enum {
		OWN_RQ,
		SHARED_RQ,
		NO_RQ
	} receives;
	enum ib_mtu mtu;
	u8 reads;
	u8 timeout;
	u32 max_inline;
};

/* One work request. The payload is cut into @sges pieces, at both ends. */
struct transfer {
	const char *name;
	enum ib_wr_opcode opcode;
	u32 length;
	u32 sges;
	u32 flags;
};

/* end.c. These work on @end and its peer; end_close() undoes whatever was done. */
int end_open(struct end *end, const struct shape *shape);
void end_close(struct end *end);
int end_move(struct end *end, enum ib_qp_state state, struct ib_qp_attr attr, int mask);

/* traffic.c */
int await_completion(struct end *end, struct ib_wc *wc);
int post_receive(struct end *end, u32 length, u32 sges);
/* From @end to its peer. */
int perform(struct end *end, const struct transfer *transfer);

/* scenarios.c. -ENOENT if there is none of that name. */
int run_scenario(const char *name, struct end *end);

#endif /* HNSX_CLIENT_CLIENT_H */
