// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/export.h>
#include <linux/mutex.h>

#include "os/mutex.h"

void hnsx_mutex_init(struct hnsx_mutex *mutex, struct hnsx_lock_class *kind, const char *name)
{
	__mutex_init(hnsx_unwrap(struct mutex, mutex), hnsx_lock_name(kind, name),
		     hnsx_unwrap(struct lock_class_key, &kind->storage));
}
EXPORT_SYMBOL_GPL(hnsx_mutex_init);

void hnsx_mutex_destroy(struct hnsx_mutex *mutex)
{
	mutex_destroy(hnsx_unwrap(struct mutex, mutex));
}
EXPORT_SYMBOL_GPL(hnsx_mutex_destroy);

void hnsx_mutex_lock(struct hnsx_mutex *mutex)
{
	mutex_lock(hnsx_unwrap(struct mutex, mutex));
}
EXPORT_SYMBOL_GPL(hnsx_mutex_lock);

void hnsx_mutex_unlock(struct hnsx_mutex *mutex)
{
	mutex_unlock(hnsx_unwrap(struct mutex, mutex));
}
EXPORT_SYMBOL_GPL(hnsx_mutex_unlock);

void hnsx_mutex_assert_held(const struct hnsx_mutex *mutex)
{
	lockdep_assert_held(hnsx_unwrap(const struct mutex, mutex));
}
EXPORT_SYMBOL_GPL(hnsx_mutex_assert_held);
