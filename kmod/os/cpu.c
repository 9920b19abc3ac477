// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/export.h>
#include <linux/percpu.h>
#include <linux/processor.h>
#include <linux/sched.h>
#include <linux/sched/isolation.h>
#include <linux/sched/stat.h>
#include <linux/smp.h>
#include <linux/topology.h>

#include "os/cpu.h"

/* To the neighbour last chosen. It is a distance so that no two CPUs begin with the same. */
static DEFINE_PER_CPU(unsigned int, last_distance);

u32 hnsx_cpu_count(void)
{
	return nr_cpu_ids;
}
EXPORT_SYMBOL_GPL(hnsx_cpu_count);

u32 hnsx_this_cpu(void)
{
	return raw_smp_processor_id();
}
EXPORT_SYMBOL_GPL(hnsx_this_cpu);

u32 hnsx_neighbour_cpu(void)
{
	unsigned int here = smp_processor_id(), cpu;
	unsigned int first = (here + this_cpu_read(last_distance) + 1) % nr_cpu_ids;

	for_each_cpu_wrap(cpu, cpumask_of_node(cpu_to_node(here)), first) {
		if (cpu != here && cpu_online(cpu) && housekeeping_cpu(cpu, HK_TYPE_DOMAIN)) {
			this_cpu_write(last_distance, (cpu + nr_cpu_ids - here) % nr_cpu_ids);
			return cpu;
		}
	}
	return here;
}
EXPORT_SYMBOL_GPL(hnsx_neighbour_cpu);

void hnsx_preempt_disable(void)
{
	preempt_disable();
}
EXPORT_SYMBOL_GPL(hnsx_preempt_disable);

void hnsx_preempt_enable(void)
{
	preempt_enable();
}
EXPORT_SYMBOL_GPL(hnsx_preempt_enable);

bool hnsx_cpu_wanted(void)
{
	return need_resched() || !single_task_running();
}
EXPORT_SYMBOL_GPL(hnsx_cpu_wanted);

void hnsx_cpu_offer(void)
{
	cond_resched();
}
EXPORT_SYMBOL_GPL(hnsx_cpu_offer);

void hnsx_cpu_relax(void)
{
	cpu_relax();
}
EXPORT_SYMBOL_GPL(hnsx_cpu_relax);
