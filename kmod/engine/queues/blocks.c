// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/percpu.h>
#include <linux/slab.h>

#include "engine/queues/blocks.h"

#define MAX_SPARE 128

struct spare_blocks {
	u32 count;
	void *blocks[MAX_SPARE];
};

static DEFINE_PER_CPU(struct spare_blocks, spare_blocks);

void *hnsx_block_take(void)
{
	struct spare_blocks *spare = this_cpu_ptr(&spare_blocks);

	lockdep_assert_in_softirq();
	if (spare->count)
		return spare->blocks[--spare->count];
	return kmalloc(HNSX_BLOCK_BYTES, GFP_ATOMIC | __GFP_NOWARN);
}

/* KASAN would not notice a use of a spare one. */
void hnsx_block_give(void *block)
{
	struct spare_blocks *spare = this_cpu_ptr(&spare_blocks);

	lockdep_assert_in_softirq();
	if (spare->count < MAX_SPARE && !IS_ENABLED(CONFIG_KASAN))
		spare->blocks[spare->count++] = block;
	else
		kfree(block);
}

void hnsx_blocks_exit(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct spare_blocks *spare = per_cpu_ptr(&spare_blocks, cpu);

		while (spare->count)
			kfree(spare->blocks[--spare->count]);
	}
}
