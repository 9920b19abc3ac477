// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/dma-mapping.h>
#include <linux/interrupt.h>
#include <linux/io.h>
#include <linux/pci.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "bus/dma.h"
#include "pci/function.h"

#define REGISTER_BAR 2
#define DWQE_BAR 4
#define DWQE_PAGE_SIZE SZ_64K

static struct hnsx_function *function_of(struct hnsx_bus *bus)
{
	return container_of(bus, struct hnsx_function, bus);
}

static void __iomem *register_at(struct hnsx_bus *bus, u32 offset)
{
	return function_of(bus)->handle->rinfo.roce_io_base + offset;
}

/*
 * The NIC's driver counts a reset once the hardware has finished it, and closes its own command
 * queue as soon as the hardware announces one, which is before it tells us.
 */
static enum hnsx_bus_state function_state(struct hnsx_bus *bus)
{
	struct hnsx_function *function = function_of(bus);
	struct hnae3_handle *handle = function->handle;

	if (hnsx_nic_ops(handle)->get_cmdq_stat(handle))
		WRITE_ONCE(function->resetting, true);
	if (hnsx_nic_ops(handle)->ae_dev_reset_cnt(handle) != function->resets_at_attach)
		return HNSX_BUS_WAS_RESET;
	return READ_ONCE(function->resetting) ? HNSX_BUS_RESETTING : HNSX_BUS_RUNNING;
}

static void function_request_reset(struct hnsx_bus *bus)
{
	struct hnae3_handle *handle = function_of(bus)->handle;
	enum hnae3_reset_type type = bus->is_virtual_function ? HNAE3_VF_FUNC_RESET :
								HNAE3_FUNC_RESET;

	/* Given no type, the NIC's driver drops a request that comes soon after another reset. */
	hnsx_nic_ops(handle)->set_default_reset_request(pci_get_drvdata(handle->pdev), type);
	hnsx_nic_ops(handle)->reset_event(handle->pdev, NULL);
}

/* No access is of the relaxed kind: each has to be ordered against the queues in DMA memory. */
static u32 function_read32(struct hnsx_bus *bus, u32 offset)
{
	return readl(register_at(bus, offset));
}

static void function_write32(struct hnsx_bus *bus, u32 offset, u32 value)
{
	writel(value, register_at(bus, offset));
}

/* No doorbell may reach a device in reset, and only the hardware knows of one from its start. */
static bool takes_doorbells(struct hnsx_bus *bus)
{
	struct hnae3_handle *handle = function_of(bus)->handle;

	return function_state(bus) == HNSX_BUS_RUNNING &&
	       !hnsx_nic_ops(handle)->get_hw_reset_stat(handle);
}

static void function_write64(struct hnsx_bus *bus, u32 offset, u64 value)
{
	if (takes_doorbells(bus))
		writeq(value, register_at(bus, offset));
}

/* The first store is ordered after the rings in memory, and the others follow it. */
static void function_write_dwqe(struct hnsx_bus *bus, u32 qpn, const u64 *words, u32 count)
{
	u64 __iomem *page = function_of(bus)->handle->rinfo.roce_mem_base +
			    (u64)qpn * DWQE_PAGE_SIZE;
	u32 i;

	if (!takes_doorbells(bus))
		return;
	writeq(words[0], page);
	for (i = 1; i < count; i++)
		writeq_relaxed(words[i], page + i);
}

static u64 function_dwqe_page(struct hnsx_bus *bus, u32 qpn)
{
	return pci_resource_start(function_of(bus)->handle->pdev, DWQE_BAR) +
	       (u64)qpn * DWQE_PAGE_SIZE;
}

static irqreturn_t vector_interrupt(int irq, void *cookie)
{
	struct hnsx_vector *vector = cookie;

	vector->handler(vector->arg);
	return IRQ_HANDLED;
}

static int function_request_irq(struct hnsx_bus *bus, u32 index, void (*handler)(void *), void *arg)
{
	struct hnsx_function *function = function_of(bus);
	struct hnae3_handle *handle = function->handle;
	struct hnsx_vector *vector;

	if (index >= bus->vectors)
		return -EINVAL;
	vector = &function->vectors[index];
	/* Looked up each time, since a VF's reset can renumber its interrupts. */
	vector->irq = pci_irq_vector(handle->pdev, handle->rinfo.base_vector + index);
	if (vector->irq < 0)
		return vector->irq;
	vector->handler = handler;
	vector->arg = arg;
	snprintf(vector->name, sizeof(vector->name), "hnsx-%s-%u", pci_name(handle->pdev), index);
	return request_irq(vector->irq, vector_interrupt, 0, vector->name, vector);
}

static void function_free_irq(struct hnsx_bus *bus, u32 index)
{
	struct hnsx_vector *vector = &function_of(bus)->vectors[index];

	free_irq(vector->irq, vector);
}

static int function_dscp_priority(struct hnsx_bus *bus, u8 dscp)
{
	struct hnae3_handle *handle = function_of(bus)->handle;
	u8 mode, priority;
	int err;

	/* A VF has no such table. */
	if (!hnsx_nic_ops(handle)->get_dscp_prio)
		return -ENOENT;
	err = hnsx_nic_ops(handle)->get_dscp_prio(handle, dscp, &mode, &priority);
	if (err)
		return err;
	return mode == HNAE3_TC_MAP_MODE_DSCP ? priority : -ENOENT;
}

/* The bus is kept for the next attach, until hnae3 takes the function away. */
static void function_release(struct hnsx_bus *bus)
{
}

static const struct hnsx_bus_ops function_ops = {
	.read32 = function_read32,
	.write32 = function_write32,
	.write64 = function_write64,
	.write_dwqe = function_write_dwqe,
	.dwqe_page = function_dwqe_page,
	.dma_alloc = hnsx_dma_alloc,
	.dma_free = hnsx_dma_free,
	.dma_read = hnsx_dma_read,
	.request_irq = function_request_irq,
	.free_irq = function_free_irq,
	.state = function_state,
	.request_reset = function_request_reset,
	.dscp_priority = function_dscp_priority,
	.release = function_release,
};

struct hnsx_function *hnsx_function_alloc(struct hnae3_handle *handle, bool is_virtual)
{
	struct pci_dev *pdev = handle->pdev;
	struct hnsx_function *function;

	function = kzalloc(struct_size(function, vectors, handle->rinfo.num_vectors), GFP_KERNEL);
	if (!function)
		return NULL;
	function->handle = handle;
	function->bus = (struct hnsx_bus){
		.ops = &function_ops,
		.parent = &pdev->dev,
		.dma_device = &pdev->dev,
		.netdev = handle->rinfo.netdev,
		.doorbell_page = pci_resource_start(pdev, REGISTER_BAR),
		.vectors = handle->rinfo.num_vectors,
		.vendor_id = pdev->vendor,
		.device_id = pdev->device,
		.revision = pdev->revision,
		.is_virtual_function = is_virtual,
		.has_dwqe_pages = pdev->revision >= HNSX_REVISION_HIP09 &&
				  handle->rinfo.roce_mem_base,
	};
	/* The NIC's driver has set the DMA mask, but leaves segments at PCI's default of 64 KiB. */
	dma_set_max_seg_size(&pdev->dev, SZ_2G);
	return function;
}
