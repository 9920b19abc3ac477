// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/export.h>
#include <linux/hash.h>
#include <linux/mm.h>
#include <linux/spinlock.h>

#include "os/compat.h"
#include "os/spinlock.h"

const char *hnsx_lock_name(struct hnsx_lock_class *kind, const char *name)
{
	return READ_ONCE(kind->name) ?: cmpxchg(&kind->name, NULL, name) ?: name;
}

void hnsx_spin_init(struct hnsx_spinlock *lock, struct hnsx_lock_class *kind, const char *name)
{
	spinlock_t *inner = hnsx_unwrap(spinlock_t, lock);

	spin_lock_init(inner);
	lockdep_set_class_and_name(inner, hnsx_unwrap(struct lock_class_key, &kind->storage),
				   hnsx_lock_name(kind, name));
}
EXPORT_SYMBOL_GPL(hnsx_spin_init);

void hnsx_spin_lock(struct hnsx_spinlock *lock) __acquires(lock)
{
	spin_lock(hnsx_unwrap(spinlock_t, lock));
}
EXPORT_SYMBOL_GPL(hnsx_spin_lock);

void hnsx_spin_lock_nested(struct hnsx_spinlock *lock) __acquires(lock)
{
	spin_lock_nested(hnsx_unwrap(spinlock_t, lock), SINGLE_DEPTH_NESTING);
}
EXPORT_SYMBOL_GPL(hnsx_spin_lock_nested);

bool hnsx_spin_trylock(struct hnsx_spinlock *lock) hnsx_acquires_if_true(lock)
{
	return spin_trylock(hnsx_unwrap(spinlock_t, lock));
}
EXPORT_SYMBOL_GPL(hnsx_spin_trylock);

void hnsx_spin_unlock(struct hnsx_spinlock *lock) __releases(lock)
{
	spin_unlock(hnsx_unwrap(spinlock_t, lock));
}
EXPORT_SYMBOL_GPL(hnsx_spin_unlock);

void hnsx_spin_assert_held(const struct hnsx_spinlock *lock)
{
	lockdep_assert_held(hnsx_unwrap(const spinlock_t, lock));
}
EXPORT_SYMBOL_GPL(hnsx_spin_assert_held);

unsigned long hnsx_spin_lock_irqsave(struct hnsx_spinlock *lock) __acquires(lock)
{
	unsigned long flags;

	spin_lock_irqsave(hnsx_unwrap(spinlock_t, lock), flags);
	return flags;
}
EXPORT_SYMBOL_GPL(hnsx_spin_lock_irqsave);

void hnsx_spin_unlock_irqrestore(struct hnsx_spinlock *lock, unsigned long flags) __releases(lock)
{
	spin_unlock_irqrestore(hnsx_unwrap(spinlock_t, lock), flags);
}
EXPORT_SYMBOL_GPL(hnsx_spin_unlock_irqrestore);

#define LOG_LINE_LOCKS 8

static struct {
	spinlock_t lock; /* guards the lines that hash to it */
} ____cacheline_aligned line_locks[BIT(LOG_LINE_LOCKS)] = {
	[0 ... BIT(LOG_LINE_LOCKS) - 1] = { __SPIN_LOCK_UNLOCKED(line_locks.lock) }
};

struct hnsx_spinlock *hnsx_lock_of_line(const void *address)
{
	u64 physical = is_vmalloc_addr(address) ?
			       PFN_PHYS(vmalloc_to_pfn(address)) | offset_in_page(address) :
			       __pa(address);

	return (struct hnsx_spinlock *)&line_locks[hash_64(physical / 64, LOG_LINE_LOCKS)].lock;
}
EXPORT_SYMBOL_GPL(hnsx_lock_of_line);
