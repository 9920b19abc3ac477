/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Read-copy-update. Code that runs with bottom halves off is a reader already. */
#ifndef HNSX_OS_RCU_H
#define HNSX_OS_RCU_H

#include "os/types.h"

HNSX_C_BEGIN

struct hnsx_rcu_head {
	HNSX_STORAGE(RCU_HEAD, storage);
};

void hnsx_rcu_read_lock(void);
void hnsx_rcu_read_unlock(void);

/* Calls @reclaim, in a bottom half, once every present reader has finished. */
void hnsx_rcu_call(struct hnsx_rcu_head *head, void (*reclaim)(struct hnsx_rcu_head *head));

/* These sleep: until present readers have finished, and until queued callbacks have run. */
void hnsx_rcu_synchronize(void);
void hnsx_rcu_barrier(void);

HNSX_C_END

#endif /* HNSX_OS_RCU_H */
