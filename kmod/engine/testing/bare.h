/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * An engine with no driver on it, for tests that bring their own. It has no extensions, so it shows
 * only what silicon does. Its DMA addresses are those of hnsx_soft.bus_addresses.
 */
#ifndef HNSX_ENGINE_TESTING_BARE_H
#define HNSX_ENGINE_TESTING_BARE_H

#include "bus/bus.h"

/*
 * Not under the RTNL. The bus's registers and interrupts work, and its doorbell page may be mapped
 * to users. End with its release operation.
 */
struct hnsx_bus *hnsx_soft_open(struct net_device *netdev, u8 revision);

/* What a reset does to silicon: it forgets all that it was told, the command queue included. */
void hnsx_soft_wipe(struct hnsx_bus *bus);

#endif /* HNSX_ENGINE_TESTING_BARE_H */
