// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/export.h>
#include <linux/percpu.h>

#include "os/memory.h"
#include "os/percpu.h"

/* The compiler may keep per-CPU pointers in an address space of their own. */
#define VALUES(counters) ((u64 __percpu __force *)(unsigned long)(counters))

struct hnsx_percpu *hnsx_percpu_alloc(u32 count)
{
	u64 __percpu *values = __alloc_percpu_gfp(count * sizeof(u64), __alignof__(u64), HNSX_GFP);

	return (void *)(__force unsigned long)values;
}
EXPORT_SYMBOL_GPL(hnsx_percpu_alloc);

void hnsx_percpu_free(struct hnsx_percpu *counters)
{
	free_percpu(VALUES(counters));
}
EXPORT_SYMBOL_GPL(hnsx_percpu_free);

void hnsx_percpu_add(struct hnsx_percpu *counters, size_t index, u64 amount)
{
	this_cpu_add(VALUES(counters)[index], amount);
}
EXPORT_SYMBOL_GPL(hnsx_percpu_add);

u64 hnsx_percpu_sum(struct hnsx_percpu *counters, size_t index)
{
	unsigned int cpu;
	u64 sum = 0;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu_ptr(VALUES(counters), cpu)[index]);
	return sum;
}
EXPORT_SYMBOL_GPL(hnsx_percpu_sum);
