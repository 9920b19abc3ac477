/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Forced on the drivers under test, to send their register accesses to the card. Their DMA calls
 * and interrupts work as they are: the card is a real DMA device, and has real interrupt numbers.
 */
#ifndef HNSX_CARD_REDIRECT_H
#define HNSX_CARD_REDIRECT_H

#include <linux/io.h>
#include <linux/pci.h>

#include "card/access.h"

#undef readl
#undef writel
#undef writeq
#undef writeq_relaxed
#define readl card_readl
#define writel card_writel
#define writeq card_writeq
#define writeq_relaxed card_writeq
#define pci_irq_vector card_irq_vector
#define hnsx_bus_attach card_bus_attach
#define rdma_user_mmap_io card_mmap_io

/* The doorbell page is RAM, which x86 refuses to map uncached, with a complaint each time. */
#undef pgprot_device
#define pgprot_device(protection) (protection)

#endif /* HNSX_CARD_REDIRECT_H */
