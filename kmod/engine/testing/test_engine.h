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
	/* The engine watches this page for users' stores to the doorbell register. */
	void *register_page;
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

HNSX_C_END

#endif /* HNSX_ENGINE_TESTING_TEST_ENGINE_H */
