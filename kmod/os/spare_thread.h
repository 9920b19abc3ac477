/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A thread of the lowest priority, which in effect runs only on a CPU that is spare. */
#ifndef HNSX_OS_SPARE_THREAD_H
#define HNSX_OS_SPARE_THREAD_H

#include "os/types.h"

HNSX_C_BEGIN

struct hnsx_spare_thread;

/* NULL if memory is short. @run is called after each wake-up. */
struct hnsx_spare_thread *hnsx_spare_thread_start(const char *name, void (*run)(void *arg),
						  void *arg);
void hnsx_spare_thread_wake(struct hnsx_spare_thread *thread);
void hnsx_spare_thread_stop(struct hnsx_spare_thread *thread);

HNSX_C_END

#endif /* HNSX_OS_SPARE_THREAD_H */
