/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* An engine into which faults can be injected, and which may imitate a card. */
#ifndef HNSX_ENGINE_TESTING_TEST_ENGINE_H
#define HNSX_ENGINE_TESTING_TEST_ENGINE_H

#include "engine/engine.h"

HNSX_C_BEGIN

struct hnsx_imitation {
	bool hip08;
	/* The driver uses the command registers under a spinlock, as the mainline one does. */
	bool atomic_commands;
	bool limited_banks;
	u8 default_congestion; /* enum hnsx_congestion */
	/* The engine watches these for users' doorbells and direct WQEs. */
	void *register_page;
	void *dwqe_page;
};

struct hnsx_user_stores {
	u64 doorbell;
	u64 dwqe[8];
};

/* Before any engine exists: the CPU's address of DMA address 0. */
void hnsx_engine_set_dma_offset(u64 offset);

/* As hnsx_engine_create(). @imitation is NULL for an engine that keeps its extensions. */
struct hnsx_engine *hnsx_test_engine_create(struct hnsx_port *port,
					    const struct hnsx_engine_settings *settings,
					    const struct hnsx_imitation *imitation);

/* The mailbox operation that is @nth from now fails; 1 is the next, and 0 none. */
void hnsx_test_engine_fail_command(struct hnsx_engine *engine, u32 nth);
/* Commands go unanswered until the next reset. */
void hnsx_test_engine_stall_commands(struct hnsx_engine *engine);

/* The rest are for an engine that imitates a card. The first is as in struct hnsx_bus_ops. */
void hnsx_test_engine_write_dwqe(struct hnsx_engine *engine, u32 qpn, const u64 *words, u32 count);
/* What users have stored last since the previous call; zeroes if nothing. */
void hnsx_test_engine_take_stores(struct hnsx_engine *engine, struct hnsx_user_stores *stores);
/* Flips a bit in a root of the table hw::EccTable. False if it has none. */
bool hnsx_test_engine_flip_bit(struct hnsx_engine *engine, u32 table);
bool hnsx_test_engine_has_flipped_bit(struct hnsx_engine *engine);

HNSX_C_END

#endif /* HNSX_ENGINE_TESTING_TEST_ENGINE_H */
