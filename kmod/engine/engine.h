/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The device side of the engine: what a hip08 or hip09 shows on PCI, for any driver to use. */
#ifndef HNSX_ENGINE_ENGINE_H
#define HNSX_ENGINE_ENGINE_H

#include "os/types.h"

HNSX_C_BEGIN

struct hnsx_arrival;
struct hnsx_engine;
struct hnsx_icmp_error;
struct hnsx_ingress;
struct hnsx_port;
struct hnsx_slot_set;

struct hnsx_engine_settings {
	const bool *local_copy; /* read whenever a QP becomes ready to receive */
	const char *const *name; /* of the device, for tracing; read under RCU, and may be NULL */
	u32 log_objects; /* unless 0, it reports no more than 2^this objects of any kind */
};

/* NULL if memory is short. */
struct hnsx_engine *hnsx_engine_create(struct hnsx_port *port,
				       const struct hnsx_engine_settings *settings);
/* No frame may arrive, and no slot set be open. */
void hnsx_engine_destroy(struct hnsx_engine *engine);

u32 hnsx_engine_vectors(const struct hnsx_engine *engine);

/* These have the rules of their namesakes in struct hnsx_bus_ops. */
u32 hnsx_engine_read32(struct hnsx_engine *engine, u32 offset);
void hnsx_engine_write32(struct hnsx_engine *engine, u32 offset, u32 value);
void hnsx_engine_write64(struct hnsx_engine *engine, u32 offset, u64 value);
int hnsx_engine_request_irq(struct hnsx_engine *engine, u32 vector, void (*handler)(void *arg),
			    void *arg);
void hnsx_engine_free_irq(struct hnsx_engine *engine, u32 vector);

struct hnsx_slot_set *hnsx_engine_slots_open(struct hnsx_engine *engine, u64 root_dma);
void hnsx_engine_slots_close(struct hnsx_slot_set *set);
int hnsx_engine_slot_bind(struct hnsx_slot_set *set, u32 slot, u64 page_dma, u32 qpn);
void hnsx_engine_slot_unbind(struct hnsx_slot_set *set, u32 slot);
void hnsx_engine_slots_wake(struct hnsx_slot_set *set);

int hnsx_engine_group_attach(struct hnsx_engine *engine, const u8 *gid, u32 qpn);
int hnsx_engine_group_detach(struct hnsx_engine *engine, const u8 *gid, u32 qpn);

void hnsx_engine_wait_for_copies(struct hnsx_engine *engine, u32 key);

/* What a reset does to a card: it forgets all that it was told, the command queue included. */
void hnsx_engine_wipe(struct hnsx_engine *engine);

/* For a netdev that the port has left, and so finds no new route for. May sleep. */
void hnsx_engine_release_routes(struct hnsx_engine *engine);

/* Any context. A frame of that socket has left this host, and @queued bytes have not. */
void hnsx_engine_frame_left(struct hnsx_engine *engine, u32 socket, u32 queued);

/*
 * From a bottom half. Of the engines that might be meant, the one with the largest claim gets the
 * frame. One that lacks the address has a claim of 0.
 */
u64 hnsx_engine_claim(struct hnsx_engine *engine, const struct hnsx_arrival *arrival,
		      const struct hnsx_ingress *ingress);
void hnsx_engine_receive(struct hnsx_engine *engine, struct hnsx_arrival *arrival,
			 const struct hnsx_ingress *ingress);
/* For want of memory. */
void hnsx_engine_arrival_lost(struct hnsx_engine *engine);

/* From a bottom half. Any engine of that namespace may have sent the packet. */
void hnsx_engine_icmp_error(struct hnsx_engine *engine, const struct hnsx_icmp_error *error);

HNSX_C_END

#endif /* HNSX_ENGINE_ENGINE_H */
