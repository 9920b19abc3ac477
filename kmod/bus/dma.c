// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/dma-direct.h>
#include <linux/dma-mapping.h>
#include <linux/export.h>
#include <linux/io.h>
#include <linux/iommu.h>

#include "bus/dma.h"
#include "os/memory.h"

void *hnsx_dma_alloc(struct hnsx_bus *bus, size_t size, u64 *dma)
{
	return dma_alloc_coherent(bus->dma_device, size, dma, HNSX_GFP);
}
EXPORT_SYMBOL_GPL(hnsx_dma_alloc);

void hnsx_dma_free(struct hnsx_bus *bus, size_t size, void *cpu, u64 dma)
{
	dma_free_coherent(bus->dma_device, size, cpu, dma);
}
EXPORT_SYMBOL_GPL(hnsx_dma_free);

/* The DMA API cannot turn a DMA address into a page, so undo the IOMMU or direct mapping. */
static phys_addr_t physical_address(struct device *dev, dma_addr_t dma)
{
	struct iommu_domain *domain = iommu_get_domain_for_dev(dev);

	return domain && iommu_is_dma_domain(domain) ? iommu_iova_to_phys(domain, dma) :
						       dma_to_phys(dev, dma);
}

/* This may be a bounce buffer, which is fine: it holds what the device sees. */
bool hnsx_dma_read(struct hnsx_bus *bus, u64 dma, void *to, size_t size, bool written)
{
	phys_addr_t phys = physical_address(bus->dma_device, dma);

	if (!phys || !pfn_valid(PHYS_PFN(phys)))
		return false;
	if (written)
		dma_sync_single_for_cpu(bus->dma_device, dma, size, DMA_FROM_DEVICE);
	memcpy(to, phys_to_virt(phys), size);
	return true;
}
EXPORT_SYMBOL_GPL(hnsx_dma_read);
