/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Sleeping locks. */
#ifndef HNSX_OS_MUTEX_H
#define HNSX_OS_MUTEX_H

#include "os/spinlock.h"

HNSX_C_BEGIN

struct hnsx_mutex {
	HNSX_STORAGE(MUTEX, storage);
};

void hnsx_mutex_init(struct hnsx_mutex *mutex, struct hnsx_lock_class *kind, const char *name);
void hnsx_mutex_destroy(struct hnsx_mutex *mutex);
void hnsx_mutex_lock(struct hnsx_mutex *mutex);
void hnsx_mutex_unlock(struct hnsx_mutex *mutex);
/* Through lockdep. */
void hnsx_mutex_assert_held(const struct hnsx_mutex *mutex);

HNSX_C_END

#endif /* HNSX_OS_MUTEX_H */
