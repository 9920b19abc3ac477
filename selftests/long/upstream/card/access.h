/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the card exports to other modules. */
#ifndef HNSX_CARD_ACCESS_H
#define HNSX_CARD_ACCESS_H

#include <linux/pci.h>

u32 card_readl(const void __iomem *address);
void card_writel(u32 value, void __iomem *address);
void card_writeq(u64 value, void __iomem *address);
int card_irq_vector(struct pci_dev *pdev, unsigned int vector);

/* These two lead users' mappings of the second BAR to RAM. */
struct hnsx_bus;
struct ib_ucontext;
struct rdma_user_mmap_entry;
int card_bus_attach(struct hnsx_bus *bus, const char *name);
int card_mmap_io(struct ib_ucontext *context, struct vm_area_struct *vma, unsigned long pfn,
		 unsigned long size, pgprot_t protection, struct rdma_user_mmap_entry *entry);

/* Names what follows in the trace, if one is being taken. */
void card_trace_step(const char *name);

#endif /* HNSX_CARD_ACCESS_H */
