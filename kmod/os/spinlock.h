/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Spinlocks. */
#ifndef HNSX_OS_SPINLOCK_H
#define HNSX_OS_SPINLOCK_H

#include "os/types.h"

HNSX_C_BEGIN

struct hnsx_spinlock {
	HNSX_STORAGE(SPINLOCK, storage);
};

/* Lockdep's identity for a kind of lock. It must have static storage. */
struct hnsx_lock_class {
	HNSX_STORAGE(LOCK_KEY, storage);
	const char *name;
};

/* Lockdep compares names by address, and each object file may have its own copy of a literal. */
const char *hnsx_lock_name(struct hnsx_lock_class *kind, const char *name);

void hnsx_spin_init(struct hnsx_spinlock *lock, struct hnsx_lock_class *kind, const char *name);

/* For callers that have bottom halves off. A second lock of one kind is taken nested. */
void hnsx_spin_lock(struct hnsx_spinlock *lock);
void hnsx_spin_lock_nested(struct hnsx_spinlock *lock);
bool hnsx_spin_trylock(struct hnsx_spinlock *lock);
void hnsx_spin_unlock(struct hnsx_spinlock *lock);

/* One of many, and the same for every mapping of those 64 bytes. No other is taken inside it. */
struct hnsx_spinlock *hnsx_lock_of_line(const void *address);

/* Through lockdep. */
void hnsx_spin_assert_held(const struct hnsx_spinlock *lock);

unsigned long hnsx_spin_lock_irqsave(struct hnsx_spinlock *lock);
void hnsx_spin_unlock_irqrestore(struct hnsx_spinlock *lock, unsigned long flags);

HNSX_C_END

#endif /* HNSX_OS_SPINLOCK_H */
