// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/export.h>
#include <linux/rcupdate.h>

#include "os/rcu.h"

void hnsx_rcu_read_lock(void) __acquires(RCU)
{
	rcu_read_lock();
}
EXPORT_SYMBOL_GPL(hnsx_rcu_read_lock);

void hnsx_rcu_read_unlock(void) __releases(RCU)
{
	rcu_read_unlock();
}
EXPORT_SYMBOL_GPL(hnsx_rcu_read_unlock);

void hnsx_rcu_call(struct hnsx_rcu_head *head, void (*reclaim)(struct hnsx_rcu_head *head))
{
	call_rcu(hnsx_unwrap(struct rcu_head, head), (rcu_callback_t)reclaim);
}
EXPORT_SYMBOL_GPL(hnsx_rcu_call);

void hnsx_rcu_synchronize(void)
{
	synchronize_rcu();
}
EXPORT_SYMBOL_GPL(hnsx_rcu_synchronize);

void hnsx_rcu_barrier(void)
{
	rcu_barrier();
}
EXPORT_SYMBOL_GPL(hnsx_rcu_barrier);
