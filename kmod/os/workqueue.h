/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Deferring work to process context. */
#ifndef HNSX_OS_WORKQUEUE_H
#define HNSX_OS_WORKQUEUE_H

#include "os/types.h"

HNSX_C_BEGIN

struct hnsx_workqueue;

/* It makes progress when memory is short, as storage needs. NULL on failure. */
struct hnsx_workqueue *hnsx_workqueue_create(const char *name);
/* Its work runs side by side and ahead of programs, and may wait for memory. NULL on failure. */
struct hnsx_workqueue *hnsx_workqueue_create_parallel(const char *name);
void hnsx_workqueue_destroy(struct hnsx_workqueue *queue);

struct hnsx_work {
	HNSX_STORAGE(WORK, storage);
	void (*run)(void *arg);
	void *arg;
};

void hnsx_work_init(struct hnsx_work *work, void (*run)(void *arg), void *arg);
/* Any context. It runs once more from now on, never beside itself. */
void hnsx_work_queue(struct hnsx_workqueue *queue, struct hnsx_work *work);
/* Sleeps until it is neither queued nor running. */
void hnsx_work_cancel(struct hnsx_work *work);

HNSX_C_END

#endif /* HNSX_OS_WORKQUEUE_H */
