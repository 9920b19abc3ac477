// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * "rdma statistic": the counters of the port, and of sets of QPs. The core adds those of the sets
 * to the port's.
 */
#include <linux/slab.h>

#include "os/compat.h"
#include "verbs/verbs.h"

static struct rdma_hw_stats *hnsx_alloc_hw_port_stats(struct ib_device *ibdev, u32 port)
{
	struct hnsx_ib_device *hdev = to_hdev(ibdev);

	return rdma_alloc_hw_stats_struct(hdev->counters, hdev->info.counters,
					  RDMA_HW_STATS_DEFAULT_LIFESPAN);
}

static int hnsx_get_hw_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats, u32 port,
			     int index)
{
	int err = hnsx_counters_read(to_hdev(ibdev)->driver, 0, stats->value);

	return err ?: stats->num_counters;
}

/* The core adds them up by index, so a set has every counter, and hides those that it lacks. */
static struct rdma_hw_stats *hnsx_counter_alloc_stats(struct rdma_counter *counter)
{
	struct rdma_hw_stats *stats = hnsx_alloc_hw_port_stats(counter->device, counter->port);
	int i;

	for (i = 0; stats && i < stats->num_counters; i++)
		assign_bit(i, stats->is_disabled,
			   !hnsx_counter_is_of_qps(to_hdev(counter->device)->driver, i));
	return stats;
}

static int hnsx_counter_update_stats(struct rdma_counter *counter)
{
	return hnsx_counters_read(to_hdev(counter->device)->driver, counter->id,
				  counter->stats->value);
}

static int hnsx_counter_dealloc(struct rdma_counter *counter)
{
	hnsx_counter_set_destroy(to_hdev(counter->device)->driver, counter->id);
	return 0;
}

/* A counter gets its number with its first QP. If that fails, the core frees it without a word. */
static int hnsx_counter_bind_qp(struct rdma_counter *counter, HNSX_COUNTER_REST)
{
	bool is_new = !counter->id;
	int err = 0;

	if (is_new)
		err = hnsx_counter_set_create(to_hdev(counter->device)->driver, &counter->id);
	if (err)
		return err;
	err = hnsx_qp_count_in(to_hqp(ibqp)->driver, counter->id);
	if (!err)
		ibqp->counter = counter;
	else if (is_new)
		hnsx_counter_dealloc(counter);
	return err;
}

static int hnsx_counter_unbind_qp(HNSX_COUNTER_REST)
{
	int err = hnsx_qp_count_in(to_hqp(ibqp)->driver, 0);

	if (!err)
		ibqp->counter = NULL;
	return err;
}

#ifdef HNSX_HAVE_DRIVER_COUNTERS
struct hnsx_ib_counter {
	struct rdma_counter ibcounter;
};

/* The core calls this without checking that there is one. */
static void hnsx_counter_init(struct rdma_counter *counter)
{
}
#endif

static const struct ib_device_ops hnsx_counter_set_ops = {
	.counter_alloc_stats = hnsx_counter_alloc_stats,
	.counter_bind_qp = hnsx_counter_bind_qp,
	.counter_dealloc = hnsx_counter_dealloc,
	.counter_unbind_qp = hnsx_counter_unbind_qp,
	.counter_update_stats = hnsx_counter_update_stats,
#ifdef HNSX_HAVE_DRIVER_COUNTERS
	.counter_init = hnsx_counter_init,

	INIT_RDMA_OBJ_SIZE(rdma_counter, hnsx_ib_counter, ibcounter),
#endif
};

static const struct ib_device_ops hnsx_counter_ops = {
	.alloc_hw_port_stats = hnsx_alloc_hw_port_stats,
	.get_hw_stats = hnsx_get_hw_stats,
};

int hnsx_counters_init(struct hnsx_ib_device *hdev)
{
	u32 i;

	hdev->counters = kcalloc(hdev->info.counters, sizeof(*hdev->counters), GFP_KERNEL);
	if (!hdev->counters)
		return -ENOMEM;
	for (i = 0; i < hdev->info.counters; i++)
		hdev->counters[i].name = hnsx_counter_name(hdev->driver, i);
	ib_set_device_ops(&hdev->ibdev, &hnsx_counter_ops);
	if (hdev->info.counter_sets)
		ib_set_device_ops(&hdev->ibdev, &hnsx_counter_set_ops);
	return 0;
}
