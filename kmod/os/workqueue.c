// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/export.h>
#include <linux/workqueue.h>

#include "os/workqueue.h"

struct hnsx_workqueue *hnsx_workqueue_create(const char *name)
{
	return (struct hnsx_workqueue *)alloc_ordered_workqueue("%s", WQ_MEM_RECLAIM, name);
}
EXPORT_SYMBOL_GPL(hnsx_workqueue_create);

struct hnsx_workqueue *hnsx_workqueue_create_parallel(const char *name)
{
	return (struct hnsx_workqueue *)alloc_workqueue("%s", WQ_UNBOUND | WQ_HIGHPRI, 0, name);
}
EXPORT_SYMBOL_GPL(hnsx_workqueue_create_parallel);

void hnsx_workqueue_destroy(struct hnsx_workqueue *queue)
{
	destroy_workqueue((struct workqueue_struct *)queue);
}
EXPORT_SYMBOL_GPL(hnsx_workqueue_destroy);

static void run_work(struct work_struct *inner)
{
	struct hnsx_work *work = (struct hnsx_work *)inner;

	work->run(work->arg);
}

void hnsx_work_init(struct hnsx_work *work, void (*run)(void *arg), void *arg)
{
	struct work_struct *inner = hnsx_unwrap(struct work_struct, &work->storage);

	work->run = run;
	work->arg = arg;
	INIT_WORK(inner, run_work);
}
EXPORT_SYMBOL_GPL(hnsx_work_init);

void hnsx_work_queue(struct hnsx_workqueue *queue, struct hnsx_work *work)
{
	queue_work((struct workqueue_struct *)queue,
		   hnsx_unwrap(struct work_struct, &work->storage));
}
EXPORT_SYMBOL_GPL(hnsx_work_queue);

void hnsx_work_cancel(struct hnsx_work *work)
{
	cancel_work_sync(hnsx_unwrap(struct work_struct, &work->storage));
}
EXPORT_SYMBOL_GPL(hnsx_work_cancel);
