// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The PCI function: its device, which the PCI core does not know, and its BARs. */
#include <linux/dma-mapping.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <rdma/ib_verbs.h>

#include "card/card.h"

#define REG_CMDQ_PRODUCER 0x7010
#define DWQE_PAGE_SIZE SZ_64K
#define DWQE_WORDS 8
#define DWQE_FLAG BIT(31)
#define MAX_QPS SZ_1M

/* libhns knows its devices by this file. */
static ssize_t modalias_show(struct device *dev, struct device_attribute *attribute, char *text)
{
	return sysfs_emit(text, "pci:v%08Xd%08Xsv00000000sd00000000bc02sc00i00\n",
			  to_pci_dev(dev)->vendor, to_pci_dev(dev)->device);
}
static DEVICE_ATTR_RO(modalias);

static struct attribute *function_attrs[] = { &dev_attr_modalias.attr, NULL };
ATTRIBUTE_GROUPS(function);

/* Only its number is read, to group functions for bonding. */
static struct pci_bus bus = { .number = 0x7d };

static void release(struct device *dev)
{
	kfree(to_pci_dev(dev));
}

struct pci_dev *card_function_create(u16 device_id, u8 revision)
{
	struct pci_dev *pdev = kzalloc(sizeof(*pdev), GFP_KERNEL);
	int err;

	if (!pdev)
		return ERR_PTR(-ENOMEM);
	pdev->bus = &bus;
	pdev->vendor = PCI_VENDOR_ID_HUAWEI;
	pdev->device = device_id;
	pdev->revision = revision;
	pdev->resource[2] = DEFINE_RES_MEM(card.engine->doorbell_page, PAGE_SIZE);
	pdev->resource[4] = DEFINE_RES_MEM(CARD_BAR4_START, (u64)MAX_QPS * DWQE_PAGE_SIZE);
	pdev->dev.init_name = "0000:7d:00.0";
	pdev->dev.groups = function_groups;
	pdev->dev.release = release;
	pdev->dev.dma_parms = &pdev->dma_parms;

	err = device_register(&pdev->dev);
	if (err) {
		put_device(&pdev->dev);
		return ERR_PTR(err);
	}
	dma_coerce_mask_and_coherent(&pdev->dev, DMA_BIT_MASK(64));
	return pdev;
}

u32 card_readl(const void __iomem *address)
{
	return card.engine->ops->read32(card.engine, address - CARD_BAR2);
}
EXPORT_SYMBOL_GPL(card_readl);

void card_writel(u32 value, void __iomem *address)
{
	u32 offset = address - CARD_BAR2;

	if (offset == REG_CMDQ_PRODUCER && READ_ONCE(card.stalled))
		return;
	card_trace_write32(offset, value);
	card.engine->ops->write32(card.engine, offset, value);
}
EXPORT_SYMBOL_GPL(card_writel);

/* Both drivers write all of a direct WQE in order, with interrupts off. */
static void write_dwqe_page(u32 qpn, u32 offset, u64 value)
{
	static DEFINE_PER_CPU(u64[DWQE_WORDS], collected);
	u64 *words = *this_cpu_ptr(&collected);

	if (WARN_ON(offset >= sizeof(collected)))
		return;
	words[offset / sizeof(u64)] = value;
	if (!(words[0] & DWQE_FLAG)) {
		card_trace_write64(4, offset, value);
		card.engine->ops->write_dwqe(card.engine, qpn, words, 1);
	} else if (offset == sizeof(collected) - sizeof(u64)) {
		card_trace_dwqe(qpn, words);
		card.engine->ops->write_dwqe(card.engine, qpn, words, DWQE_WORDS);
	}
}

void card_writeq(u64 value, void __iomem *address)
{
	WARN(READ_ONCE(card.in_reset), "a doorbell during a reset\n");
	if (address >= CARD_BAR4) {
		write_dwqe_page((address - CARD_BAR4) / DWQE_PAGE_SIZE,
				(address - CARD_BAR4) % DWQE_PAGE_SIZE, value);
		return;
	}
	card_trace_write64(2, address - CARD_BAR2, value);
	card.engine->ops->write64(card.engine, address - CARD_BAR2, value);
}
EXPORT_SYMBOL_GPL(card_writeq);

int card_mmap_io(struct ib_ucontext *context, struct vm_area_struct *vma, unsigned long pfn,
		 unsigned long size, pgprot_t protection, struct rdma_user_mmap_entry *entry)
{
	if (PFN_PHYS(pfn) >= CARD_BAR4_START)
		pfn = PHYS_PFN(card.engine->ops->dwqe_page(card.engine, 0));
	return rdma_user_mmap_io(context, vma, pfn, size, protection, entry);
}
EXPORT_SYMBOL_GPL(card_mmap_io);

static u64 (*dwqe_page_in_bar)(struct hnsx_bus *bus, u32 qpn);

static u64 dwqe_page_in_ram(struct hnsx_bus *bus, u32 qpn)
{
	WARN_ON(dwqe_page_in_bar(bus, qpn) != CARD_BAR4_START + (u64)qpn * DWQE_PAGE_SIZE);
	return card.engine->ops->dwqe_page(card.engine, qpn);
}

int card_bus_attach(struct hnsx_bus *bus, const char *name)
{
	static struct hnsx_bus_ops ops;

	if (bus->ops != &ops) {
		ops = *bus->ops;
		dwqe_page_in_bar = ops.dwqe_page;
		ops.dwqe_page = dwqe_page_in_ram;
		bus->ops = &ops;
	}
	return hnsx_bus_attach(bus, name);
}
EXPORT_SYMBOL_GPL(card_bus_attach);
