// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "engine/link/reset.h"
#include "engine/link/soft_bus.h"
#include "engine/net/multicast.h"
#include "os/memory.h"

static struct hnsx_engine *engine_of(struct hnsx_bus *bus)
{
	return to_soft(bus)->port.engine;
}

static u32 soft_read32(struct hnsx_bus *bus, u32 offset)
{
	return hnsx_engine_read32(engine_of(bus), offset);
}

static void soft_write32(struct hnsx_bus *bus, u32 offset, u32 value)
{
	hnsx_engine_write32(engine_of(bus), offset, value);
}

static void soft_write64(struct hnsx_bus *bus, u32 offset, u64 value)
{
	hnsx_engine_write64(engine_of(bus), offset, value);
}

static void *soft_dma_alloc(struct hnsx_bus *bus, size_t size, u64 *dma)
{
	size_t room = max_t(size_t, size, SZ_4K);
	void *cpu;

	/* The heap aligns powers of two; the rest come in whole pages. */
	cpu = is_power_of_2(room) ? hnsx_alloc(room) : __vmalloc(room, HNSX_GFP | __GFP_ZERO);
	*dma = (uintptr_t)cpu;
	return cpu;
}

static void soft_dma_free(struct hnsx_bus *bus, size_t size, void *cpu, u64 dma)
{
	kvfree(cpu);
}

static bool soft_dma_read(struct hnsx_bus *bus, u64 dma, void *to, size_t size, bool written)
{
	memcpy(to, (const void *)(uintptr_t)dma, size);
	return true;
}

static int soft_request_irq(struct hnsx_bus *bus, u32 vector, void (*handler)(void *), void *arg)
{
	return hnsx_engine_request_irq(engine_of(bus), vector, handler, arg);
}

static void soft_free_irq(struct hnsx_bus *bus, u32 vector)
{
	hnsx_engine_free_irq(engine_of(bus), vector);
}

static struct hnsx_slot_set *soft_slots_open(struct hnsx_bus *bus, u64 root_dma)
{
	return hnsx_engine_slots_open(engine_of(bus), root_dma);
}

static int soft_group_attach(struct hnsx_bus *bus, const u8 *gid, u32 qpn, u64 netns)
{
	int err = hnsx_engine_group_attach(engine_of(bus), gid, qpn);

	if (err)
		return err;
	err = hnsx_port_join(&to_soft(bus)->port, gid, netns);
	if (err)
		hnsx_engine_group_detach(engine_of(bus), gid, qpn);
	return err;
}

static int soft_group_detach(struct hnsx_bus *bus, const u8 *gid, u32 qpn, u64 netns)
{
	int err = hnsx_engine_group_detach(engine_of(bus), gid, qpn);

	if (!err)
		hnsx_port_leave(&to_soft(bus)->port, gid, netns);
	return err;
}

static void soft_wait_for_copies(struct hnsx_bus *bus, u32 key)
{
	hnsx_engine_wait_for_copies(engine_of(bus), key);
}

static enum hnsx_bus_state soft_state(struct hnsx_bus *bus)
{
	return atomic_read_acquire(&to_soft(bus)->state);
}

static void soft_request_reset(struct hnsx_bus *bus)
{
	hnsx_soft_request_reset(to_soft(bus));
}

static void soft_release(struct hnsx_bus *bus)
{
	hnsx_soft_put(to_soft(bus));
}

struct hnsx_bus_ops hnsx_soft_bus_ops __ro_after_init = {
	.read32 = soft_read32,
	.write32 = soft_write32,
	.write64 = soft_write64,
	.dma_alloc = soft_dma_alloc,
	.dma_free = soft_dma_free,
	.dma_read = soft_dma_read,
	.request_irq = soft_request_irq,
	.free_irq = soft_free_irq,
	.slots_open = soft_slots_open,
	.slots_close = hnsx_engine_slots_close,
	.slot_bind = hnsx_engine_slot_bind,
	.slot_unbind = hnsx_engine_slot_unbind,
	.slots_wake = hnsx_engine_slots_wake,
	.group_attach = soft_group_attach,
	.group_detach = soft_group_detach,
	.wait_for_copies = soft_wait_for_copies,
	.state = soft_state,
	.request_reset = soft_request_reset,
	.release = soft_release,
};
