// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The engine calls from a tasklet. A card's handlers run in hard interrupts, and so do these. */
#include <linux/irq.h>
#include <linux/irq_work.h>
#include <linux/slab.h>

#include "card/card.h"

static int first_irq;
static struct irq_work *vectors;

static void deliver(struct irq_work *vector)
{
	generic_handle_irq(first_irq + (vector - vectors));
}

static void signal(void *vector)
{
	irq_work_queue(vector);
}

int card_vectors_create(void)
{
	struct hnsx_bus *engine = card.engine;

	vectors = kcalloc(engine->vectors, sizeof(*vectors), GFP_KERNEL);
	if (!vectors)
		return -ENOMEM;
	first_irq = irq_alloc_descs(-1, 1, engine->vectors, NUMA_NO_NODE);
	if (first_irq < 0) {
		kfree(vectors);
		return first_irq;
	}
	for (u32 i = 0; i < engine->vectors; i++) {
		irq_set_chip_and_handler(first_irq + i, &dummy_irq_chip, handle_edge_irq);
		irq_clear_status_flags(first_irq + i, IRQ_NOREQUEST);
		init_irq_work(&vectors[i], deliver);
		WARN_ON(engine->ops->request_irq(engine, i, signal, &vectors[i]));
	}
	return 0;
}

void card_vectors_destroy(void)
{
	for (u32 i = 0; i < card.engine->vectors; i++) {
		card.engine->ops->free_irq(card.engine, i);
		irq_work_sync(&vectors[i]);
	}
	irq_free_descs(first_irq, card.engine->vectors);
	kfree(vectors);
}

int card_irq_vector(struct pci_dev *pdev, unsigned int vector)
{
	vector -= CARD_FIRST_VECTOR;
	return vector < card.engine->vectors ? first_irq + vector : -EINVAL;
}
EXPORT_SYMBOL_GPL(card_irq_vector);
