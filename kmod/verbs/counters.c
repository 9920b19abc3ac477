// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* "rdma statistic": the port's counters. */
#include <linux/slab.h>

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
	return hnsx_device_read_counters(to_hdev(ibdev)->driver, stats->value) ?:
										 stats->num_counters;
}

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
	return 0;
}
