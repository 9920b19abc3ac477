/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * An engine with no driver on it, for tests that bring their own. It has no extensions, so it shows
 * only what silicon does. Its DMA addresses are those of hnsx_soft.bus_addresses.
 */
#ifndef HNSX_ENGINE_TESTING_BARE_H
#define HNSX_ENGINE_TESTING_BARE_H

#include "bus/bus.h"
#include "engine/testing/test_engine.h"

struct dentry;

/*
 * Not under the RTNL. The bus's registers and interrupts work, and its doorbell page may be mapped
 * to users. End with its release operation.
 */
struct hnsx_bus *hnsx_soft_open(struct net_device *netdev, u8 revision);

/* What a reset does to silicon: it forgets all that it was told, the command queue included. */
void hnsx_soft_wipe(struct hnsx_bus *bus);

/* As hnsx_test_engine_take_stores(). */
void hnsx_soft_take_stores(struct hnsx_bus *bus, struct hnsx_user_stores *stores);

/* The files that inject the faults that only a card has. They must go before the bus does. */
void hnsx_faults_add_for_card(struct hnsx_bus *bus, struct dentry *directory);

#endif /* HNSX_ENGINE_TESTING_BARE_H */
