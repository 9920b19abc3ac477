// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Soft devices that imitate a hip08 or a hip09. */
#include <linux/dma-mapping.h>
#include <linux/io.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/pci_ids.h>
#include <linux/sizes.h>

#include "bus/dma.h"
#include "engine/link/soft_bus.h"
#include "engine/testing/bare.h"
#include "engine/testing/testing.h"
#include "uapi/hnsx-abi.h"

#define HIP08_DEVICE_ID 0xa222
#define HIP09_DEVICE_ID 0xa228
#define REG_DOORBELL 0x230
/* libhns maps all of it. */
#define DWQE_PAGE_SIZE SZ_64K

static bool hip08;

static int set_revision(const char *text, const struct kernel_param *param)
{
	char name[16];
	char extra;

	if (sscanf(text, " %15s %c", name, &extra) != 1 ||
	    (strcasecmp(name, "hip08") && strcasecmp(name, "hip09"))) {
		pr_err(KBUILD_MODNAME ": revision must be hip08 or hip09\n");
		return -EINVAL;
	}
	WRITE_ONCE(hip08, !strcasecmp(name, "hip08"));
	return 0;
}

static int get_revision(char *buffer, const struct kernel_param *param)
{
	return sysfs_emit(buffer, "%s\n", READ_ONCE(hip08) ? "hip08" : "hip09");
}

static const struct kernel_param_ops revision_ops = { .set = set_revision, .get = get_revision };
module_param_cb(revision, &revision_ops, NULL, 0644);
MODULE_PARM_DESC(revision, "New devices are a hip09, or a hip08 with no extensions");

static bool extensions = true;
module_param(extensions, bool, 0644);
MODULE_PARM_DESC(extensions, "When off, new devices offer only what silicon has");

static bool limited_banks;
module_param(limited_banks, bool, 0644);
MODULE_PARM_DESC(limited_banks, "A new imitated hip09 has only half of its banks");

static unsigned int default_congestion;

static int set_congestion(const char *text, const struct kernel_param *param)
{
	return param_set_uint_minmax(text, param, HNSX_CONGESTION_DCQCN, HNSX_CONGESTION_DIP);
}

static const struct kernel_param_ops congestion_ops = { .set = set_congestion,
							.get = param_get_uint };
module_param_cb(default_congestion, &congestion_ops, &default_congestion, 0644);
MODULE_PARM_DESC(default_congestion,
		 "What a new imitated hip09 prefers: 0 DCQCN, 1 LDCP, 2 HC3, 3 DIP");

static bool bus_addresses;
module_param(bus_addresses, bool, 0444);
MODULE_PARM_DESC(bus_addresses, "Use a real DMA device, and physical addresses");

/* Makes the parent a DMA device that reaches all of memory directly. */
static bool enable_dma(struct hnsx_bus *bus)
{
	struct device *parent = bus->parent;

	bus->dma_device = parent;
	parent->dma_parms = devm_kzalloc(parent, sizeof(*parent->dma_parms), GFP_KERNEL);
	return parent->dma_parms && !dma_coerce_mask_and_coherent(parent, DMA_BIT_MASK(64));
}

/* @imitation is NULL for an engine that keeps its extensions. */
static struct hnsx_engine *create_engine(struct hnsx_soft *soft, struct hnsx_imitation *imitation)
{
	struct hnsx_bus *bus = &soft->bus;

	if (bus_addresses && !enable_dma(bus))
		return NULL;
	if (imitation) {
		imitation->register_page = (void *)devm_get_free_pages(bus->parent,
								       GFP_KERNEL | __GFP_ZERO, 0);
		imitation->dwqe_page = (void *)devm_get_free_pages(bus->parent,
								   GFP_KERNEL | __GFP_ZERO,
								   get_order(DWQE_PAGE_SIZE));
		if (!imitation->register_page || !imitation->dwqe_page)
			return NULL;
		imitation->limited_banks = !imitation->hip08 && READ_ONCE(limited_banks);
		imitation->default_congestion = READ_ONCE(default_congestion);
		soft->dwqe_page = virt_to_phys(imitation->dwqe_page);
		bus->has_dwqe_pages = !imitation->hip08;
		bus->vendor_id = PCI_VENDOR_ID_HUAWEI;
		bus->doorbell_page = virt_to_phys(imitation->register_page);
		bus->device_id = imitation->hip08 ? HIP08_DEVICE_ID : HIP09_DEVICE_ID;
		bus->revision = imitation->hip08 ? HNSX_REVISION_HIP08 : HNSX_REVISION_HIP09;
		bus->has_extensions = false;
	}
	return hnsx_test_engine_create(&soft->port, &soft->settings, imitation);
}

struct hnsx_engine *hnsx_create_engine_for(struct hnsx_soft *soft)
{
	struct hnsx_imitation imitation = { .hip08 = READ_ONCE(hip08) };

	return create_engine(soft, imitation.hip08 || !READ_ONCE(extensions) ? &imitation : NULL);
}

struct hnsx_bus *hnsx_soft_open(struct net_device *netdev, u8 revision)
{
	struct hnsx_imitation imitation = {
		.hip08 = revision == HNSX_REVISION_HIP08,
		.atomic_commands = true,
	};
	struct hnsx_soft *soft = hnsx_soft_alloc(&hnsx_soft_bus_ops);
	int err;

	if (IS_ERR(soft))
		return ERR_CAST(soft);
	err = hnsx_soft_start(soft, create_engine(soft, &imitation), netdev);
	if (!err)
		return &soft->bus;
	hnsx_soft_put(soft);
	return ERR_PTR(err);
}
EXPORT_SYMBOL_GPL(hnsx_soft_open);

void hnsx_soft_wipe(struct hnsx_bus *bus)
{
	hnsx_engine_wipe(to_soft(bus)->port.engine);
}
EXPORT_SYMBOL_GPL(hnsx_soft_wipe);

void hnsx_soft_take_stores(struct hnsx_bus *bus, struct hnsx_user_stores *stores)
{
	hnsx_test_engine_take_stores(to_soft(bus)->port.engine, stores);
}
EXPORT_SYMBOL_GPL(hnsx_soft_take_stores);

static void write64_or_lose(struct hnsx_bus *bus, u32 offset, u64 value)
{
	struct hnsx_soft *soft = to_soft(bus);

	if (offset != REG_DOORBELL || !READ_ONCE(soft->loses_doorbells))
		hnsx_engine_write64(soft->port.engine, offset, value);
}

static void write_dwqe(struct hnsx_bus *bus, u32 qpn, const u64 *words, u32 count)
{
	hnsx_test_engine_write_dwqe(to_soft(bus)->port.engine, qpn, words, count);
}

static u64 dwqe_page(struct hnsx_bus *bus, u32 qpn)
{
	return to_soft(bus)->dwqe_page;
}

void hnsx_imitation_init(void)
{
	hnsx_soft_bus_ops.write64 = write64_or_lose;
	hnsx_soft_bus_ops.write_dwqe = write_dwqe;
	hnsx_soft_bus_ops.dwqe_page = dwqe_page;
	if (!bus_addresses)
		return;
	/* On arm64, phys_to_virt() is linear only where there is memory, and there is none at 0. */
	hnsx_engine_set_dma_offset((uintptr_t)(high_memory - 1) - virt_to_phys(high_memory - 1));
	hnsx_soft_bus_ops.dma_alloc = hnsx_dma_alloc;
	hnsx_soft_bus_ops.dma_free = hnsx_dma_free;
	hnsx_soft_bus_ops.dma_read = hnsx_dma_read;
}
